"""A second device on a machine that has one, to catch tensors that are mixed or left behind."""

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

GPU = torch.device("cpu", 1)
"""Its tensors are the CPU's, with a mark on their storage."""
ACROSS_DEVICES = {"copy_", "_has_compatible_shallow_copy_type", "view_as", "expand_as", "__set__"}
INDEXING = {"__getitem__", "__setitem__"}


def on_gpu(tensor):
    return not tensor.is_meta and getattr(tensor.untyped_storage(), "on_gpu", False)


def marked(result, gpu=True):
    for each in tree_leaves(result):
        if isinstance(each, torch.Tensor) and not each.is_meta:
            each.untyped_storage().on_gpu = gpu
    return result


class PretendGpu(TorchFunctionMode):
    """Raises where CUDA would: on mixed operands, and on `numpy()` of a tensor that is there."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, getattr(function, "__name__", "")
        if name == "__get__":
            return self.attribute(function, args[0])
        if name == "__deepcopy__":
            return marked(function(*args), on_gpu(args[0]))
        if name in ("to", "cpu"):
            return self.moved(function, args, kwargs)
        if name in ("numpy", "__array__") and on_gpu(args[0]):
            raise TypeError("can't convert a GPU tensor to numpy")
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        there = [each for each in tensors if on_gpu(each)]
        here = [each for each in tensors if each.dim() and not on_gpu(each)]
        if name in INDEXING and on_gpu(args[0]):  # indices, and values to set, may be the CPU's
            here = [
                each
                for each in here
                if name == "__setitem__"
                and each is args[2]
                and not isinstance(args[1], slice | int)
            ]
        if there and here and name not in ACROSS_DEVICES:
            raise RuntimeError(f"{name} got tensors on two devices")
        result = function(*args, **kwargs)
        if name in ACROSS_DEVICES:
            return result
        if kwargs.get("device") is not None:
            gpu = kwargs["device"] == GPU
            if there and not gpu and isinstance(result, torch.Tensor):
                return result.clone()
            return marked(result.clone() if name == "as_tensor" else result) if gpu else result
        return marked(result) if there else result

    def attribute(self, getter, tensor):
        value, name = getter(tensor), getter.__self__.__name__
        if name == "device" and on_gpu(tensor):
            return GPU
        if name == "is_cpu":
            return value and not on_gpu(tensor)
        return marked(value) if name == "grad" and on_gpu(tensor) else value

    def moved(self, function, args, kwargs):
        tensor, result = args[0], function(*args, **kwargs)
        gpu = function.__name__ == "to" and on_gpu(tensor)
        for each in (*args[1:], kwargs.get("device")):
            if isinstance(each, torch.Tensor):
                gpu = on_gpu(each)
            elif isinstance(each, torch.device | str):
                gpu = each == GPU
        shared = not tensor.is_meta and result.untyped_storage() is tensor.untyped_storage()
        return marked(result.clone() if shared and gpu != on_gpu(tensor) else result, gpu)
