"""Local generation against one-prompt-at-a-time `transformers.generate`, on the prompts that the demo sends."""

import time
from collections.abc import Iterator
from typing import Any
from unittest.mock import patch

import arena
from arena._models.local.generation import Generator
from benchmarks.harness import scratch

_EVERY = 3  # the plain way is slow, so it gets every third prompt


def main() -> None:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    sent: dict[str, list[Any]] = {}
    seconds: dict[str, float] = {}
    batched = Generator.run

    def timed(generator: Generator, items: list[Any]) -> Iterator[Any]:
        name, start = generator._model.name_or_path, time.monotonic()
        sent.setdefault(name, []).extend(items)
        try:
            yield from batched(generator, items)
        finally:
            seconds[name] = seconds.get(name, 0) + time.monotonic() - start

    with scratch() as folder, patch.object(Generator, "run", timed):
        tokens = int(arena.run("demo", folder).table("usage")["output_tokens"].sum())
    plain_seconds = plain_tokens = 0.0
    for name, items in sent.items():
        tokenizer, model = (
            AutoTokenizer.from_pretrained(name),
            AutoModelForCausalLM.from_pretrained(name, dtype="float32"),
        )
        for messages, sampling in items[::_EVERY]:
            inputs = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
            options = {
                "max_new_tokens": sampling.max_tokens,
                "temperature": sampling.temperature,
                "top_p": sampling.top_p,
            }
            torch.manual_seed(sampling.seed)
            start = time.monotonic()
            output = model.generate(**inputs, do_sample=True, **options)
            plain_seconds += time.monotonic() - start
            plain_tokens += output.shape[1] - inputs["input_ids"].shape[1]
    ours, plain = tokens / sum(seconds.values()), plain_tokens / plain_seconds
    print(
        f"{sum(map(len, sent.values()))} prompts: {ours:.1f} tokens a second against {plain:.1f}, {ours / plain:.2f}×"
    )
