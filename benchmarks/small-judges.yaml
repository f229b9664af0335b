# The SmolLM2 chat models as judges: arena exam --config benchmarks/small-judges.yaml --limit 3
judge:
  - {model: hf/HuggingFaceTB/SmolLM2-135M-Instruct, params: {max_tokens: 64}}
  - {model: hf/HuggingFaceTB/SmolLM2-360M-Instruct, params: {max_tokens: 64}}
  - {model: hf/HuggingFaceTB/SmolLM2-1.7B-Instruct, params: {max_tokens: 64}}
concurrency: 64
