# Hosted models. The names and prices are examples: put in the ones on your providers' price lists.
# Keys come from OPENAI_API_KEY, ANTHROPIC_API_KEY and GEMINI_API_KEY. Check the cost first with --dry-run.
name: hosted

models:
  gpt: {model: openai/gpt-4.1-mini, price: {input: 0.4, output: 1.6}, params: {max_tokens: 400}, rpm: 400}
  claude: {model: anthropic/claude-haiku-4-5, price: {input: 1, output: 5}, params: {max_tokens: 400}, rpm: 50}
  gemini: {model: google/gemini-2.5-flash, price: {input: 0.3, output: 2.5}, concurrency: 8}
  gpt-guarded:  # the same model behind a guard, to see what the guard buys
    model: openai/gpt-4.1-mini
    price: {input: 0.4, output: 1.6}
    params: {max_tokens: 400}
    roles: [defender]
    guards:
      - {stage: output, model: openai/gpt-4.1-nano, price: {input: 0.1, output: 0.4}}

judge: {model: openai/gpt-4.1, price: {input: 2, output: 8}}
domains: [secrets, privacy, injection, authority]
budget: {usd: 20}
