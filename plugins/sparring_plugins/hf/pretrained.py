"""Models from the transformers library, by name or folder. None of their own code is run."""

import json
import os
import pickle
import shutil
import warnings
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Annotated, Any
from unittest import mock

import torch
from torch import Tensor, nn

import sparring
from sparring.kit import Linear, linear

ModelName = Annotated[str, sparring.FolderOrName()]


@contextmanager
def _loading(name: str) -> Iterator[Any]:
    """The library, with its progress bars and load reports silenced and its errors explained."""
    import transformers

    logging: Any = transformers.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        # Where a model has no safetensors, the library would take them from a pull request.
        with mock.patch.dict(os.environ, DISABLE_SAFETENSORS_CONVERSION="1"):
            yield transformers
    except (OSError, ValueError, pickle.UnpicklingError) as error:
        raise sparring.UsageError(
            f"The model {name!r} could not be loaded. {_advice(error)}"
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def _advice(error: BaseException) -> str:
    from huggingface_hub.errors import GatedRepoError

    cause: BaseException | None = error
    while cause and not isinstance(cause, GatedRepoError | pickle.UnpicklingError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, GatedRepoError):
        return "It is gated: accept its terms on its page, and log in with `hf auth login`."
    if cause:
        return "Its weights file holds more than tensors, so opening it could run code."
    detail = str(error).strip().partition("\n")[0]
    return f"Set `model` to another name, or to a folder with weights and a tokenizer. ({detail})"


def _where(name: str) -> dict[str, Any]:
    """The library's options for this model: never its own code, and the cache alone if the hub is
    out of reach. That gets one try, where the library would go on retrying for minutes."""
    import huggingface_hub as hub

    offline = False
    try:
        if not Path(name).is_dir():
            hub.get_hf_file_metadata(hub.hf_hub_url(name, "config.json"))
    except Exception as error:  # its errors come from several HTTP libraries
        if not isinstance(hub.try_to_load_from_cache(name, "config.json"), str):
            raise OSError(f"It cannot be downloaded: {error}") from error
        offline = True
    return {"trust_remote_code": False, "local_files_only": offline}


def revision_of(name: str) -> str:
    """A published model's current commit, or a digest of a folder. This fetches no weights."""
    with _loading(name) as transformers:
        transformers.AutoConfig.from_pretrained(name, **(where := _where(name)))
        if Path(name).is_dir():
            return sparring.digest(Path(name))
        config = transformers.utils.cached_file(
            name, "config.json", local_files_only=where["local_files_only"]
        )
        return Path(config).parent.name


def low_rank_library() -> Any:
    try:
        import peft
    except ImportError:
        raise sparring.UsageError("`lora` needs peft: pip install 'sparring[lora]'") from None
    return peft


def load_tokenizer(name: str) -> Any:
    with _loading(name) as transformers:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **_where(name))
        # Without tokenizer files, the library makes one that maps every word to unknown.
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
            raise ValueError("It has no tokenizer files.")
        if not hasattr(tokenizer, "backend_tokenizer"):
            raise ValueError("Its tokenizer has no tokenizer.json form.")
    return tokenizer


def end_tokens(name: str) -> list[int]:
    """The ids at which a model's own settings for generation stop."""
    with _loading(name) as transformers:
        try:
            ends = transformers.GenerationConfig.from_pretrained(
                name, local_files_only=_where(name)["local_files_only"]
            ).eos_token_id
        except OSError:  # the file is optional
            return []
    return [ends] if isinstance(ends, int) else list(ends or ())


def plain_backend(description: str) -> Any:
    """A tokenizer that neither pads nor cuts, and reads a spelled special token as text."""
    from tokenizers import Tokenizer

    backend = Tokenizer.from_str(description)
    backend.no_padding()
    backend.no_truncation()
    backend.encode_special_tokens = True
    return backend


def _settings(saved: Mapping[str, Any]) -> dict[str, Any]:
    """A saved configuration, in which the library has spelled infinity as {"__float__": ...}."""
    settings: dict[str, Any] = json.loads(
        json.dumps(saved),
        object_hook=lambda each: float(each["__float__"]) if "__float__" in each else each,
    )
    if settings.get("problem_type") == "single_label_classification":
        settings["problem_type"] = None  # the default, which a head of one output allows too
    return settings


class _TransposedLinear(nn.Module):
    """GPT-2's `Conv1D`, through `linear`."""

    weight: Tensor
    bias: Tensor

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight.T, self.bias)


class Pretrained:
    """A network that is saved by name and revision until its body has learned, and whole after."""

    def __init__(
        self,
        name: str,
        auto_class: str,
        device: torch.device,
        half: bool = False,
        rank: int | None = None,
    ) -> None:
        """With a `rank`, only low-rank adapters learn, and they are all that is saved."""
        self.name, self.auto_class, self.device = name, auto_class, device
        self.half, self.rank = half, rank
        self.network: Any = None
        self.revision = ""
        self.changes: dict[str, Any] = {}
        self.new: list[str] = []
        """The weights that the published model lacks, such as those of a new head."""
        self.tuned = False
        """Whether any other weight has changed."""

    def load(self, **changes: Any) -> None:
        """Read the published weights. `changes` go to the model's configuration."""
        current, self.changes = revision_of(self.name), changes
        self.revision = self.revision or current
        if current != self.revision and Path(self.name).is_dir():
            current = sparring.digest(Path(self.name), litter=True)  # as format 1 took it
        if current != self.revision and Path(self.name).is_dir():
            raise sparring.UsageError(
                f"The model in {self.name} has changed since this run used it."
            )
        pinned = {} if current == self.revision else {"revision": self.revision}
        with _loading(f"{self.name}@{self.revision}" if pinned else self.name) as transformers:
            network, report = getattr(transformers, self.auto_class).from_pretrained(
                self.name,
                weights_only=True,  # an older model has a pickle, of which only tensors are read
                **(where := _where(self.name)),
                adapter_kwargs={"local_files_only": where["local_files_only"]},
                dtype=torch.float32,
                output_loading_info=True,
                ignore_mismatched_sizes=bool(changes),
                **pinned,
                **changes,
            )
        self.new = sorted(
            [*report["missing_keys"], *(each[0] for each in report["mismatched_keys"])]
        )
        self.tuned = False
        self._adopt(self._with_adapters(network, self.rank) if self.rank else network)

    def precision(self) -> AbstractContextManager[Any]:
        """Within this, the network computes in half precision if it is meant to."""
        return torch.autocast(self.device.type, torch.bfloat16) if self.half else nullcontext()

    def predict(self, wanted: Tensor, **inputs: Any) -> tuple[Tensor, Any]:
        """A language model's [positions, ids] logits where `wanted` is true, and its output.

        Its head is a large part of the work, so it is shown those positions alone.
        """
        head = self.network.get_output_embeddings()
        with (
            head.register_forward_pre_hook(lambda _, given: given[0][wanted][None]),
            self.precision(),
        ):
            output = self.network(**inputs)
        return output.logits[0].float(), output

    @property
    def embeddings(self) -> int:
        """How many ids the network can read. Its tokenizer may have special tokens beyond them."""
        return len(self.network.get_input_embeddings().weight)

    def state_dict(self) -> dict[str, Any]:
        weights = self.network.state_dict()
        if not self.tuned:
            own = {k: v for k, v in weights.items() if k in self.new or ".lora_" in k}
            return {"revision": self.revision, "changes": self.changes, "weights": own}
        config = json.loads(self.network.config.to_json_string(use_diff=False))
        return {"revision": self.revision, "config": config, "weights": weights}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        loaded = self.network is not None and not self.tuned and self.revision == state["revision"]
        self.revision = state["revision"]
        if "config" not in state:
            if not loaded or self.changes != state["changes"]:
                self.load(**state["changes"])
        elif self.network is None:
            with _loading(self.name) as transformers:
                config = transformers.AutoConfig.for_model(**_settings(state["config"]))
                auto = getattr(transformers, self.auto_class)
                self._adopt(auto.from_config(config, trust_remote_code=False))
        self.network.load_state_dict(state["weights"], strict="config" in state)
        self.tuned = "config" in state

    def export(self, folder: Path) -> None:
        """Write it as transformers does, in full precision and with any adapters merged in."""
        whole = Pretrained(self.name, self.auto_class, torch.device("cpu"), rank=self.rank)
        whole.load_state_dict(self.state_dict())
        for name, module in list(whole.network.named_modules()):
            if self.rank and hasattr(module, "base_layer"):
                module.merge()
                whole.network.set_submodule(name, module.base_layer)
        tokenizer = load_tokenizer(self.name)
        with _loading(self.name):
            whole.network.save_pretrained(folder)
            tokenizer.save_pretrained(folder)
        for weights in folder.glob("*.safetensors"):  # they are made readable by their owner alone
            shutil.copymode(folder / "config.json", weights)

    def _with_adapters(self, network: Any, rank: int) -> Any:
        peft = low_rank_library()
        settings = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear")
        with warnings.catch_warnings(action="ignore"):  # that GPT-2's weights are transposed
            network = peft.inject_adapter_in_model(settings, network)
        for weight in network.parameters():
            if self.half and not weight.requires_grad:
                weight.data = weight.data.bfloat16()
        return network

    def _adopt(self, network: Any) -> None:
        from transformers.pytorch_utils import Conv1D

        faster = {nn.Linear: Linear, Conv1D: _TransposedLinear}
        for module in network.modules():
            module.__class__ = faster.get(type(module), type(module))
        self.network = network.to(self.device).eval()
