"""The Streamlit app: pages and drawing only."""
