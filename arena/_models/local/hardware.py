"""Loads weights quietly, onto the best device there is."""

import os
from collections.abc import Callable
from typing import Any

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
# Threads that spin while they wait make a busy machine many times slower.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")

import torch
from transformers.utils import logging

from arena._models.local.workloads import Workload


def device_of(workload: Workload) -> str:
    if workload.device:
        return workload.device
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def pretrained(load: Callable[..., Any], name: str, **options: Any) -> Any:
    """From the cache if it is there, so that a rerun needs no network. Never runs a model's own code."""
    logging.set_verbosity_error()
    try:
        logging.disable_progress_bar()
        return load(name, local_files_only=True, trust_remote_code=False, **options)
    except Exception:
        logging.enable_progress_bar()  # a download can take minutes
        return load(name, trust_remote_code=False, **options)


def load_weights(model_class: Any, workload: Workload) -> Any:
    """Never quantised, which would change the model under test. Most CPUs are slow at 16 bits."""
    device = device_of(workload)
    dtype = workload.dtype or ("auto" if device.startswith("cuda") else "float32")
    return pretrained(model_class.from_pretrained, workload.model, dtype=dtype).to(device).eval()
