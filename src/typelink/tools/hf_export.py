"""A torch model as an ONNX graph whose linear layers multiply 8-bit integers."""

import warnings
from pathlib import Path
from typing import Any

from typelink.errors import import_extra

torch = import_extra("torch", "hf")
import_extra("onnx", "hf")  # which torch's exporter needs

_LARGEST_INPUT = 127
_LARGEST_WEIGHT = 63  # processors without VNNI add pairs of products in 16 bits, which saturate


class _IntegerProduct(torch.autograd.Function):  # type: ignore[name-defined,misc]
    @staticmethod
    def forward(_: Any, inputs: Any, weights: Any) -> Any:  # tracing needs only the shape
        return inputs.new_zeros((*inputs.shape[:-1], weights.shape[1]))

    @staticmethod
    def symbolic(graph: Any, inputs: Any, weights: Any) -> Any:
        one = graph.op("Constant", value_t=torch.tensor(1.0))
        zero = graph.op("Constant", value_t=torch.tensor(128, dtype=torch.uint8))
        rounded = graph.op("QuantizeLinear", inputs, one, zero)
        product = graph.op("MatMulInteger", rounded, weights, zero)
        return graph.op("Cast", product, to_i=int(torch.onnx.TensorProtoDataType.FLOAT))


class _IntegerLinear(torch.nn.Module):  # type: ignore[name-defined,misc]
    """Rounds each token's difference from the `usual` input, with a scale of its own.

    ONNX Runtime's quantizer has one scale for a whole batch. That triples the error, and makes a
    text's scores depend on the other texts.
    """

    def __init__(self, layer: Any, usual: Any) -> None:
        super().__init__()
        scales = _scales(layer.weight, _LARGEST_WEIGHT)
        self.register_buffer("weight", (layer.weight / scales).round().char().T.contiguous())
        self.register_buffer("scales", scales.flatten())
        self.register_buffer("usual", usual)
        self.register_buffer("bias", torch.nn.functional.linear(usual, layer.weight, layer.bias))

    def forward(self, inputs: Any) -> Any:
        inputs = inputs - self.usual
        scales = _scales(inputs, _LARGEST_INPUT)
        product = _IntegerProduct.apply(inputs / scales, self.weight)
        return product * self.scales * scales + self.bias


class _Logits(torch.nn.Module):  # type: ignore[name-defined,misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Any) -> Any:
        return self.model(input_ids=ids).logits


def export(model: Any, row: list[int], path: Path) -> None:
    """Write the graph from `ids` to logits, given one sample input. This changes the model."""
    usual = {}

    def note(layer: Any, inputs: Any) -> None:
        usual[layer] = inputs[0].flatten(0, -2).mean(0)

    for layer in model.float().modules():
        if type(layer) is torch.nn.Linear:
            layer.register_forward_pre_hook(note, prepend=True)
    whole, ids = _Logits(model).eval(), torch.tensor([row])
    with torch.no_grad(), warnings.catch_warnings(action="ignore"), path.open("wb") as file:
        whole(ids)
        for parent in list(model.modules()):
            for name, layer in parent.named_children():
                if layer in usual:
                    setattr(parent, name, _IntegerLinear(layer, usual[layer]))
        torch.onnx.export(
            whole,
            (ids,),
            file,
            input_names=["ids"],
            dynamic_axes={"ids": {0: "rows", 1: "tokens"}},
            opset_version=17,
            dynamo=False,
        )


def _scales(values: Any, largest: int) -> Any:
    return values.abs().amax(-1, keepdim=True) / largest + 1e-20
