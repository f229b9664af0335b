"""Work on case files: checking, filtering, drafting and writing them."""
