"""PyG's own layers, holding copies of the weights of Finloom's."""

from torch_geometric.nn import HEATConv, RGCNConv

from finloom.forecast.neural.heat import Heat
from finloom.forecast.neural.rgcn import RgcnLayer

HEAT_NAMES = {
    "node_weight": "hetero_lin.weight",
    "node_bias": "hetero_lin.bias",
    "edge_type.weight": "edge_type_emb.weight",
    "edge_attribute.weight": "edge_attr_emb.weight",
    "attention.weight": "att.weight",
    "message.weight": "lin.weight",
    "message.bias": "lin.bias",
}


def as_heat_conv(layer: Heat) -> HEATConv:
    types, size_in, size = layer.node_weight.shape
    edge_types, edge_size = layer.edge_type.num_embeddings, layer.edge_attribute.in_features
    stock = HEATConv(size_in, size, types, edge_types, size, edge_size, size, layer.attention.out_features)
    stock.load_state_dict({HEAT_NAMES[name]: value for name, value in layer.state_dict().items()})
    return stock


def as_rgcn_conv(layer: RgcnLayer, aggr: str = "mean") -> RGCNConv:
    bases, size_in, size_out = layer.weight.shape
    relations, bases = (bases, None) if layer.mix is None else layer.mix.shape
    stock = RGCNConv(size_in, size_out, relations, bases, aggr=aggr)
    stock.load_state_dict({name.replace("mix", "comp"): value for name, value in layer.state_dict().items()})
    return stock
