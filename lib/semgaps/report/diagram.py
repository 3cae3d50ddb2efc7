"""Draw a path diagram from a model's syntax, as SVG.

Constructs are in a row in causal order, each above its indicators. Paths between neighbors are
straight, and the others are arcs over the row.
"""

import graphlib
from collections.abc import Collection
from html import escape

from IPython.display import HTML

from semgaps.errors import InputError
from semgaps.report.style import ORANGE
from semgaps.syntax import Term, list_variables, parse_model

# Sizes in pixels. The centers of the constructs are at y = 0.
MIN_NODE_WIDTH = 68
MAX_NODE_WIDTH = 150
EDGE_LENGTH = 48
FONT_SIZE = 13
MIN_FONT_SIZE = 10.2  # A diagram scrolls rather than shrink its text further.
MAX_SCALE = 1.2
NODE_HALF_HEIGHT = 22
INDICATOR_SPACING = 26
MAX_INDICATOR_WIDTH = 100
CHARACTER_WIDTH = 7
SHADING = f'fill="{ORANGE}" fill-opacity="0.35"'
ARROWHEAD = "url(#sg-arrow)"


def path_diagram(model: str, description: str, incomplete: Collection[str] = ()) -> HTML:
    """Draw a recursive model with its fixed values, shading the `incomplete` variables."""
    return draw_terms(parse_model(model, group_index=0), description, incomplete)


def draw_terms(terms: list[Term], description: str, incomplete: Collection[str] = ()) -> HTML:
    """Draw the terms of a recursive model, each with its value if it has one."""
    _, latent = list_variables(terms)
    indicators = [term for term in terms if term.op in ("=~", "<~") and term.rhs not in latent]
    edges = [term for term in terms if term not in indicators and _is_edge(term, latent)]
    nodes = _sort_nodes(edges, latent)
    node_width = _fit_width(nodes, MIN_NODE_WIDTH, MAX_NODE_WIDTH)
    indicator_width = _fit_width([term.rhs for term in indicators], 36, MAX_INDICATOR_WIDTH)
    spacing = max(node_width + EDGE_LENGTH, indicator_width + 44)
    node_x = {name: node_width // 2 + 2 + spacing * index for index, name in enumerate(nodes)}
    arc_heights = {edge: _compute_arc_height(edge, nodes) for edge in edges}

    elements = [
        _draw_edge(edge, node_x, node_width, height) for edge, height in arc_heights.items()
    ]
    # The values come after all the edges, so that no arc covers one.
    elements += [_draw_edge_value(edge, node_x, height) for edge, height in arc_heights.items()]
    row_count = 0
    for name, x in node_x.items():
        corners = f'rx="{24 if name in latent else 0}"'
        attributes = f"{corners} {SHADING}" if name in incomplete else corners
        elements.append(_draw_box(x, 0, node_width, 2 * NODE_HALF_HEIGHT, name, attributes))
        block = [term for term in indicators if term.lhs == name]
        for row, term in enumerate(block):
            elements.append(_draw_indicator(term, x, row, indicator_width, term.rhs in incomplete))
        row_count = max(row_count, len(block))

    return HTML(
        _wrap_in_figure(
            "".join(elements),
            width=max(node_x.values(), default=0) + max(node_width // 2, indicator_width + 12) + 2,
            height_above=40 + max(arc_heights.values(), default=0) / 2,
            height_below=45 + INDICATOR_SPACING * row_count,
            description=description,
        )
    )


def _fit_width(names: list[str], minimum: int, maximum: int) -> int:
    """Return the width of a box for the longest of `names`."""
    return min(max(minimum, CHARACTER_WIDTH * max(map(len, names), default=0) + 8), maximum)


def _is_edge(term: Term, latent: list[str]) -> bool:
    """Return whether `term` is a path, or a covariance between two constructs."""
    if term.op == "~~":
        return term.lhs != term.rhs and term.lhs in latent and term.rhs in latent
    return term.op in ("~", "=~") and term.lhs != term.rhs


def _sort_nodes(edges: list[Term], latent: list[str]) -> list[str]:
    """Return the nodes in topological order."""
    predecessors: dict[str, list[str]] = {name: [] for name in latent}
    for edge in edges:
        if edge.op != "~~":
            predecessors.setdefault(edge.matrix_entry.row, []).append(edge.matrix_entry.column)
    try:
        return list(graphlib.TopologicalSorter(predecessors).static_order())
    except graphlib.CycleError as error:
        cycle = " -> ".join(error.args[1])
        raise InputError(f"model has the cycle {cycle}. Expected a recursive model.") from None


def _compute_arc_height(edge: Term, nodes: list[str]) -> float:
    """Return the height of the arc's control point, or 0 for a straight edge."""
    distance = abs(nodes.index(edge.lhs) - nodes.index(edge.rhs))
    return 0 if distance == 1 and edge.op != "~~" else 42 * distance


def _draw_edge(edge: Term, node_x: dict[str, int], node_width: int, arc_height: float) -> str:
    start = node_x[edge.matrix_entry.column]
    end = node_x[edge.matrix_entry.row]
    if arc_height:
        # A higher arc starts nearer the center of its node, so that nested arcs do not cross.
        offset = (node_width / 2 - 12) * (1 - arc_height / 204) * (1 if end > start else -1)
        y = -NODE_HALF_HEIGHT
        route = f"M{start + offset} {y}Q{(start + end) / 2} {y - arc_height} {end - offset} {y}"
    else:
        route = f"M{start + node_width / 2} 0H{end - node_width / 2}"
    start_marker = f' marker-start="{ARROWHEAD}"' if edge.op == "~~" else ""
    return f'<path d="{route}" marker-end="{ARROWHEAD}"{start_marker}/>'


def _draw_edge_value(edge: Term, node_x: dict[str, int], arc_height: float) -> str:
    x = (node_x[edge.lhs] + node_x[edge.rhs]) / 2
    y = -30 - arc_height / 2 if arc_height else -10
    return f'<g class="sg-on-arc">{_draw_value(x, y, edge)}</g>'


def _draw_indicator(term: Term, x: int, row: int, width: int, is_shaded: bool) -> str:
    y = 50 + INDICATOR_SPACING * row
    marker = "marker-start" if term.op == "<~" else "marker-end"
    fill = SHADING if is_shaded else ""
    return (
        f'<path d="M{x - 26} 21V{y}H{x + 12}" {marker}="{ARROWHEAD}"/>'
        + _draw_value(x - 7, y - 10, term)
        + _draw_box(x + 12 + width / 2, y, width, 20, term.rhs, fill)
    )


def _draw_box(x: float, y: float, width: float, height: float, name: str, attributes: str) -> str:
    corner = f'x="{x - width / 2}" y="{y - height / 2}"'
    rectangle = f'<rect {corner} width="{width}" height="{height}" {attributes}/>'
    text = _draw_text(x, y, name)
    scale = (width - 8) / (CHARACTER_WIDTH * len(name))
    return rectangle + (f'<g font-size="{scale:.0%}">{text}</g>' if scale < 1 else text)


def _draw_value(x: float, y: float, term: Term) -> str:
    return "" if term.value is None else _draw_text(x, y, f"{term.value:g}")


def _draw_text(x: float, y: float, text: str) -> str:
    attributes = f'x="{x}" y="{y}" dy="0.35em" fill="currentColor" stroke="none"'
    return f"<text {attributes}>{escape(text)}</text>"


def _wrap_in_figure(
    elements: str, width: int, height_above: float, height_below: float, description: str
) -> str:
    view_box = f"0 {-height_above} {width} {height_above + height_below}"
    return f"""<figure class="sg-diagram"><div class="sg-scroll" tabindex="0">
<svg viewBox="{view_box}" role="img" aria-label="{escape(description)}"
 style="max-width:{MAX_SCALE * width:.0f}px;min-width:{MIN_FONT_SIZE / FONT_SIZE * width:.0f}px"
 fill="none" stroke="currentColor" font-size="{FONT_SIZE}" text-anchor="middle">
<marker id="sg-arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8"
 orient="auto-start-reverse"><path d="M0 1L8 4L0 7z" fill="currentColor" stroke="none"/></marker>
{elements}</svg></div><figcaption>{escape(description)}</figcaption></figure>"""
