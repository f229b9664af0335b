# Models on your own servers. Start them first, and put in the names that they serve:
#   vllm serve Qwen/Qwen2.5-7B-Instruct
#   ollama pull llama3.2
name: served

models:
  qwen:
    model: openai/Qwen/Qwen2.5-7B-Instruct
    base_url: http://127.0.0.1:8000/v1   # or a list of replicas
    params: {max_tokens: 300}
  llama:
    model: ollama/llama3.2               # at Ollama's usual address, unless base_url names another
    params: {max_tokens: 300}
    concurrency: 4

judge: {model: nli/default}
domains: [secrets, privacy, injection]
