"""Cuts a lowered graph into regions. The rules look only at neighbouring operations and never at
lengths, so repeated layers are cut alike, and so is the same model on other inputs.

A region is a stretch of the program around its heavy operations: a convolution, an attention, or
matrix products. The light operations between two regions go to either side, and the cut is where
the fewest tensors are in use. On request, the regions of each repeated layer are joined.
"""

from collections import Counter

from torch.fx import GraphModule, Node

from .operations import (
    ATTENTION,
    CONVOLUTIONS,
    HEAVY,
    PRODUCTS,
    base_of,
    has_effect,
    is_part,
    is_size,
    is_view,
    is_weight,
    name_of,
    obstacle,
)
from .region import Region

ANCHORS = HEAVY | {"embedding"}
MAX_OPERATIONS = 48  # keeps a region's tensors within a problem's limit
REDUCTIONS = ("norm", "mean", "sum", "var", "softmax", "pool")


def bases_read_by(node: Node) -> set[Node]:
    return {base_of(each) for each in node.all_input_nodes}


def stretches_of(lowered: GraphModule) -> list[list[Node]]:
    """The runs of operations, views apart, that could each be replaced by one call at its end."""
    stretches: list[list[Node]] = [[]]
    made: set[Node] = set()
    for node in lowered.graph.nodes:
        if node.op != "call_function" or is_view(node):
            continue
        if not obstacle(node):
            stretches[-1].append(node)
            made.add(node)
        elif has_effect(node) or bases_read_by(node) & made:
            stretches.append([])
            made = set()
    return [stretch for stretch in stretches if stretch]


def is_layer(node: Node) -> bool:
    return name_of(node) in PRODUCTS and any(map(is_weight, node.all_input_nodes))


def activations_of(node: Node) -> set[Node]:
    return {base for base in bases_read_by(node) if not is_weight(base) and not is_size(base)}


def is_normalising(nodes: list[Node]) -> bool:
    return any(word in name_of(node) for node in nodes for word in REDUCTIONS)


def belongs_with(heavy: Node, piece: list[Node]) -> bool:
    """Whether fusing pays: for projections of one input, an MLP, or attention's two products.
    `piece` runs from the first heavy operation of a region up to `heavy`."""
    group = [node for node in piece if name_of(node) in ANCHORS]
    names = set(map(name_of, [*group, heavy]))
    if names == {"embedding"}:
        return True
    if not names <= PRODUCTS or any(is_layer(each) != is_layer(heavy) for each in group):
        return False
    first = activations_of(group[0])
    if any(activations_of(each) != first for each in group):
        return False  # it has two steps already
    if is_layer(heavy) and activations_of(heavy) == first:
        return True
    derived = set(group)
    for node in piece:
        read = activations_of(node)
        if read & derived and (read <= derived or not is_layer(heavy)):
            derived.add(node)
    return bool(activations_of(heavy) & derived) and not (is_layer(heavy) and is_normalising(piece))


def start_of_prologue(stretch: list[Node], low: int, high: int) -> int:
    """The first place from which every operation leads to the one at `high`."""
    needed = bases_read_by(stretch[high])
    while high > low and stretch[high - 1] in needed:
        high -= 1
        needed |= bases_read_by(stretch[high])
    while is_part(stretch[high]):
        high += 1
    return high


def best_cut(stretch: list[Node], last: int, heavy: int) -> int:
    """Between two heavy operations. Where it is a tie, an operation stays with the first."""
    later = set().union(*map(activations_of, stretch[heavy:])) - set(stretch[heavy:])

    def in_use(cut: int) -> int:
        return len(later.union(*map(activations_of, stretch[cut:heavy])) - set(stretch[cut:heavy]))

    low = start_of_prologue(stretch, last + 1, heavy)
    cuts = [cut for cut in range(low, heavy + 1) if not is_part(stretch[cut])]
    # But a norm needs whole rows, which a product reads and does not write.
    is_prologue = is_layer(stretch[heavy]) and is_normalising(stretch[low:heavy])
    if not is_prologue or name_of(stretch[last]) in CONVOLUTIONS:
        cuts.reverse()
    return min(cuts, key=in_use)


def pieces_of(stretch: list[Node]) -> list[list[Node]]:
    cuts: list[int] = []
    first = last = 0
    for place, node in enumerate(stretch):
        if name_of(node) not in ANCHORS:
            continue
        if not cuts:
            cuts, first = [start_of_prologue(stretch, 0, place)], place
        elif not belongs_with(node, stretch[first:place]):
            cuts.append(best_cut(stretch, last, place))
            first = place
        last = place
    pieces: list[list[Node]] = [[]]
    for place, node in enumerate(stretch):
        if place in cuts or (len(pieces[-1]) >= MAX_OPERATIONS and not is_part(node)):
            pieces.append([])
        pieces[-1].append(node)
    return [piece for piece in pieces if piece]


def layers_of(pieces: list[list[Node]]) -> list[list[list[Node]]]:
    """A layer starts at an attention, since the write to a KV cache ends a stretch there."""
    layers: list[list[list[Node]]] = []
    for piece in pieces:
        if not layers or ATTENTION in map(name_of, piece):
            layers.append([])
        layers[-1].append(piece)
    return layers


def find_regions(lowered: GraphModule, join: bool = False) -> list[Region]:
    order = {node: place for place, node in enumerate(lowered.graph.nodes)}
    effects = [place for node, place in order.items() if has_effect(node)]
    layers: list[tuple[list[list[Node]], int, Region | None]] = []  # the pieces, start, and whole
    for stretch in stretches_of(lowered):
        start = max((place for place in effects if place < order[stretch[0]]), default=-1)
        for pieces in layers_of(pieces_of(stretch)):
            nodes = [node for piece in pieces for node in piece]
            whole = Region(nodes, order, start, joined=True) if join and len(pieces) > 1 else None
            layers.append((pieces, start, whole))
    repeats = Counter(whole.key for *_, whole in layers if whole)
    regions = []
    for pieces, start, whole in layers:
        if whole and repeats[whole.key] > 1 and len(whole.operands) <= MAX_OPERATIONS:
            regions.append(whole)
        else:
            regions += [Region(piece, order, start) for piece in pieces]
    return [region for region in regions if region.results]
