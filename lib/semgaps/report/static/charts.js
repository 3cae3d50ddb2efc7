// Replace each chart's static image by an interactive chart that fits the page and its theme.
(function () {
  // Sizes in pixels.
  const MIN_PANEL_WIDTH = 175;
  const DEFAULT_PANEL_WIDTH = 560;
  const AXIS_WIDTH = 62;
  const PANEL_SPACING = 20;
  const MAX_TAP_DISTANCE = 30;
  const PNG_SCALE = 3;
  const MAX_FILE_STEM_LENGTH = 200;

  // On the site, page_weight.py has compressed the specifications.
  async function decompressSpec(script) {
    const bytes = Uint8Array.from(atob(script.textContent), (character) => character.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    script.textContent = await new Response(stream).text();
    script.type = "application/json";
  }

  function readSpec(figure) {
    return JSON.parse(figure.querySelector("script").textContent);
  }

  function fitToWidth(spec, width) {
    const panel = spec.facet ? spec.spec : spec;
    const requestedColumns = (spec.facet && spec.columns) || 1;
    const availableColumns = Math.floor((width - AXIS_WIDTH) / MIN_PANEL_WIDTH);
    const columns = Math.max(1, Math.min(requestedColumns, availableColumns));
    if (spec.facet) {
      spec.columns = columns;
      // By default only the last row of panels has an x axis.
      spec.resolve = { ...spec.resolve, axis: { x: "independent", ...spec.resolve?.axis } };
    }
    // Another selection can have more panels or longer labels than the initial one.
    spec.autosize ??= { type: "pad", resize: true };
    if (panel.mark || panel.layer) {
      const requestedWidth = ((panel.width || DEFAULT_PANEL_WIDTH) + PANEL_SPACING) * requestedColumns;
      const availableWidth = width - (spec.usermeta?.margin || AXIS_WIDTH);
      panel.width = Math.min(requestedWidth, availableWidth) / columns - PANEL_SPACING;
    }
    if (width < 680 && typeof spec.title?.subtitle === "string") spec.title.subtitle = spec.title.subtitle.split("; ");
    spec.config.legend.columns = Math.max(2, Math.floor(width / (width < 680 ? 150 : 110)));
  }

  function applyTextColor(config, color) {
    const textColors = { labelColor: color, titleColor: color };
    config.background = "transparent";
    Object.assign(config.axis, textColors, { gridColor: "#8886", domainColor: "#888", tickColor: "#888" });
    Object.assign(config.legend, textColors);
    Object.assign(config.header, textColors);
    Object.assign(config.title, { color, subtitleColor: color });
    config.text = { color };
  }

  function listMenus(spec) {
    return (spec.params || []).filter((menu) => menu.bind && !menu.select);
  }

  function copyMenuSelections(view, spec) {
    for (const menu of listMenus(spec)) menu.value = view.signal(menu.name);
  }

  // The selections last as long as the tab, so that they survive Back and a reload.
  function formatStorageKey(figure, menu) {
    const index = [...document.querySelectorAll(".sg-chart")].indexOf(figure);
    return `semgaps ${location.pathname} ${index} ${menu.name}`;
  }

  function accessStorage(operation) {
    try {
      return operation(sessionStorage);
    } catch {
      return null; // The reader has blocked storage.
    }
  }

  function restoreMenuSelections(figure, spec) {
    for (const menu of listMenus(spec)) {
      const value = accessStorage((storage) => JSON.parse(storage.getItem(formatStorageKey(figure, menu))));
      if (menu.bind.options?.includes(value)) menu.value = value;
    }
  }

  function storeMenuSelections(figure, spec) {
    for (const menu of listMenus(spec)) {
      figure.view.addSignalListener(menu.name, (_, value) =>
        accessStorage((storage) => storage.setItem(formatStorageKey(figure, menu), JSON.stringify(value))),
      );
    }
  }

  // Vega shows a tooltip under a hovering pointer only. A tap shows that of the nearest mark.
  function showNearestTooltip(figure, event) {
    let nearest = { distance: MAX_TAP_DISTANCE };
    for (const mark of figure.querySelectorAll(".role-mark > *")) {
      if (!mark.__data__?.tooltip) continue;
      const { x, y, width, height } = mark.getBoundingClientRect();
      const distance = Math.hypot(x + width / 2 - event.clientX, y + height / 2 - event.clientY);
      if (distance < nearest.distance) nearest = { distance, item: mark.__data__ };
    }
    const item = nearest.item ?? event.target.__data__;
    if (!item?.tooltip) return;
    figure.view.tooltip()(null, event, item, item.tooltip);
    const tooltip = document.getElementById("vg-tooltip-element");
    const maxLeft = document.documentElement.clientWidth - tooltip.offsetWidth;
    tooltip.style.left = `${Math.max(0, Math.min(tooltip.offsetLeft, maxLeft))}px`;
  }

  function hideTooltip() {
    document.getElementById("vg-tooltip-element")?.classList.remove("visible");
  }

  // As in semgaps.output.format_csv, text that a spreadsheet would run gets a leading apostrophe.
  function formatCsvCell(value) {
    const text = String(value ?? "");
    const safeText = /^([\t\r]|\s*[=+\-@])/.test(text) && isNaN(text) ? `'${text}` : text;
    return /[",\r\n]/.test(safeText) ? `"${safeText.replaceAll('"', '""')}"` : safeText;
  }

  // usermeta.columns selects the fields and gives their headings; usermeta.levels labels indices.
  function formatCsv(rows, { columns, levels }) {
    const fields = columns ? Object.keys(columns) : [...new Set(rows.flatMap(Object.keys))];
    const header = fields.map((field) => columns?.[field] ?? field);
    const body = rows.map((row) => fields.map((field) => levels?.[field]?.[row[field]] ?? row[field]));
    return `\ufeff${[header, ...body].map((cells) => `${cells.map(formatCsvCell).join(",")}\n`).join("")}`;
  }

  function formatFileStem(spec) {
    const firstSentence = (spec.description || "chart").split(/[.;] /)[0];
    const name = `${spec.usermeta.study ?? ""} ${firstSentence}`.toLowerCase().replaceAll("'", "").replaceAll("%", " pct");
    return (name.match(/[\p{L}\p{N}]+/gu) ?? ["chart"]).join("_").slice(0, MAX_FILE_STEM_LENGTH);
  }

  // A menu with one option only names the condition that is shown, unless the title does so.
  function disableSingleOptionMenus(figure, spec) {
    const titleWords = JSON.stringify(spec.title ?? "").match(/\w+/g) ?? [];
    for (const menu of figure.querySelectorAll("select")) {
      menu.disabled = menu.length === 1;
      if (menu.disabled && titleWords.includes(menu.name)) menu.closest(".vega-bind").remove();
    }
  }

  // Draw the selected conditions at full size and in light colors, whatever the page's width and theme.
  async function exportChart(figure, format) {
    const spec = readSpec(figure);
    copyMenuSelections(figure.view, spec);
    spec.title = spec.usermeta.savedTitle ?? undefined;
    const { view } = await vegaEmbed(document.createElement("div"), spec, { renderer: "none", actions: false, logLevel: 1 });
    const image = format === "PDF" ? await view.toSVG() : await view.toImageURL(format.toLowerCase(), format === "PNG" ? PNG_SCALE : 1);
    view.finalize();
    return image;
  }

  // A browser writes PDF only through its print dialog.
  function printImage(svg) {
    document.querySelector(".sg-print")?.remove();
    const frame = Object.assign(document.createElement("iframe"), { className: "sg-print", title: "The chart to print" });
    const image = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
    const size = `${image.getAttribute("width")}px ${image.getAttribute("height")}px`;
    frame.srcdoc = `<style>@page { size: ${size}; margin: 0 } body { margin: 0 } svg { display: block }</style>${svg}`;
    frame.onload = () => frame.contentWindow.print();
    document.body.append(frame);
  }

  async function saveChart(figure, format) {
    const image = await exportChart(figure, format);
    if (format === "PDF") return printImage(image);
    const download = `${formatFileStem(readSpec(figure))}.${format.toLowerCase()}`;
    Object.assign(document.createElement("a"), { href: image, download }).click();
  }

  function addSaveButtons(figure) {
    const row = Object.assign(document.createElement("div"), { className: "sg-save", textContent: "Save as" });
    for (const format of ["SVG", "PNG", "PDF"]) {
      const button = Object.assign(document.createElement("button"), { type: "button", textContent: format });
      button.addEventListener("click", () => saveChart(figure, format));
      row.append(button);
    }
    const spec = readSpec(figure);
    const rows = Object.keys(spec.datasets ?? {}).flatMap((name) => figure.view.data(name));
    if (rows.length) {
      const href = URL.createObjectURL(new Blob([formatCsv(rows, spec.usermeta)], { type: "text/csv" }));
      const download = `${formatFileStem(spec)}.csv`;
      row.append(Object.assign(document.createElement("a"), { href, download, textContent: "Numbers as CSV" }));
    }
    figure.querySelector(".sg-view").after(row);
  }

  async function drawChart(figure) {
    const width = figure.clientWidth;
    const color = getComputedStyle(figure).color;
    const state = `${width} ${color}`;
    if (!width || figure.dataset.state === state) return;
    figure.dataset.state = state;

    const script = figure.querySelector("script");
    if (script.type === "application/gzip") await decompressSpec(script);
    const spec = readSpec(figure);
    fitToWidth(spec, width);
    applyTextColor(spec.config, color);
    if (figure.view) {
      copyMenuSelections(figure.view, spec);
      figure.view.finalize();
    } else {
      restoreMenuSelections(figure, spec);
    }
    const options = { renderer: "svg", actions: false, logLevel: 1 };
    figure.view = (await vegaEmbed(figure.querySelector(".sg-view"), spec, options)).view;
    storeMenuSelections(figure, spec);
    disableSingleOptionMenus(figure, spec);
    if (!figure.classList.contains("sg-live")) addSaveButtons(figure);
    figure.classList.add("sg-live");
  }

  // Drawing is asynchronous, so each figure's requests wait in a queue.
  function scheduleDraw(figure) {
    figure.queue = Promise.resolve(figure.queue).then(() => drawChart(figure));
  }

  addEventListener("DOMContentLoaded", () => {
    const figures = [...document.querySelectorAll(".sg-chart")];
    const resizeObserver = new ResizeObserver((entries) => entries.forEach((entry) => scheduleDraw(entry.target)));
    figures.forEach((figure) => resizeObserver.observe(figure));
    addEventListener("scroll", hideTooltip);
    addEventListener("click", (event) => {
      hideTooltip();
      const figure = event.target.closest(".sg-live");
      if (figure && event.target.closest("svg")) showNearestTooltip(figure, event);
    });
    const redrawAll = () => figures.forEach(scheduleDraw);
    new MutationObserver(redrawAll).observe(document.documentElement, { attributeFilter: ["data-theme"] });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redrawAll);
  });
})();
