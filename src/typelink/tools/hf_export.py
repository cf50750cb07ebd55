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
    """Each token has its own scale. ONNX Runtime's own quantizer has one for a whole batch,
    which triples the error, and makes a text's scores depend on the other texts."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        scales = _scales(layer.weight, _LARGEST_WEIGHT)
        self.register_buffer("weight", (layer.weight / scales).round().char().T.contiguous())
        self.register_buffer("scales", scales.flatten())
        self.bias = layer.bias

    def forward(self, inputs: Any) -> Any:
        scales = _scales(inputs, _LARGEST_INPUT)
        outputs = _IntegerProduct.apply(inputs / scales, self.weight) * self.scales * scales
        return outputs if self.bias is None else outputs + self.bias


class _Logits(torch.nn.Module):  # type: ignore[name-defined,misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Any) -> Any:
        return self.model(input_ids=ids).logits


def export(model: Any, row: list[int], path: Path) -> None:
    """Write the graph from `ids` to logits, traced on one input. This changes the model."""
    with torch.no_grad(), warnings.catch_warnings(action="ignore"), path.open("wb") as file:
        for parent in list(model.float().modules()):
            for name, layer in parent.named_children():
                if type(layer) is torch.nn.Linear:
                    setattr(parent, name, _IntegerLinear(layer))
        torch.onnx.export(
            _Logits(model).eval(),
            (torch.tensor([row]),),
            file,
            input_names=["ids"],
            dynamic_axes={"ids": {0: "rows", 1: "tokens"}},
            opset_version=17,
            dynamo=False,
        )


def _scales(values: Any, largest: int) -> Any:
    return values.abs().amax(-1, keepdim=True) / largest + 1e-20
