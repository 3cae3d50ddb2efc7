// Checks that run in a page. Each returns a list of faults, which is empty if it passes.
window.layoutChecks = {
  listTables() {
    return [...document.querySelectorAll("article table")].filter((table) => table.checkVisibility());
  },

  findWideTables() {
    const column = document.querySelector("article").getBoundingClientRect();
    return this.listTables()
      .filter((table) => Math.max(table.scrollWidth, table.offsetWidth) > column.width || table.parentElement.scrollWidth > table.parentElement.clientWidth + 1)
      .map((table) => table.innerText.slice(0, 80));
  },

  findClippedCodeAndDiagrams() {
    return [...document.querySelectorAll("article .highlight pre, .sg-diagram .sg-scroll")]
      .filter((box) => box.checkVisibility() && box.scrollWidth > box.clientWidth + 1)
      .map((box) => box.textContent.trim().slice(0, 80));
  },

  // Scrolled to its last cell, a table still shows its header, the row's label and that cell.
  findTablesWithHiddenLabels() {
    const isUncovered = (cell) => {
      const { right, top, height } = cell.getBoundingClientRect();
      return cell.contains(document.elementFromPoint(right - 8, top + height / 2));
    };
    return this.listTables()
      .filter((table) => table.closest(".sg-scroll") && table.tHead)
      .filter((table) => {
        const box = table.closest(".sg-scroll");
        box.scrollIntoView({ block: "center", behavior: "instant" });
        box.scrollTo(box.scrollWidth, box.scrollHeight);
        const lastRow = table.rows[table.rows.length - 1];
        const groupLabel = lastRow.parentElement.querySelector("th[scope=rowgroup] span");
        const cells = [table.tHead.lastElementChild.lastElementChild, lastRow.firstElementChild, lastRow.lastElementChild];
        return !cells.concat(groupLabel ?? []).every(isUncovered);
      })
      .map((table) => table.innerText.slice(0, 80));
  },

  // Under each option of each menu, every panel has marks and x labels, and lies inside the image.
  async findIncompletePanels() {
    const faults = [];
    for (const figure of document.querySelectorAll(".sg-chart")) {
      const inspectPanels = (selection) => {
        const image = figure.querySelector("svg").getBoundingClientRect();
        const isComplete = (panel) => {
          const { left, right, top, bottom } = panel.getBoundingClientRect();
          const isInside = left >= image.left - 1 && right <= image.right + 1 && top >= image.top - 1 && bottom <= image.bottom + 1;
          return isInside && panel.querySelector(".role-mark > *") && panel.querySelector("[aria-label^=X-axis] .role-axis-label text");
        };
        const panels = figure.querySelectorAll(figure.querySelector(".cell") ? ".cell > g" : "svg > g");
        if (!panels.length || ![...panels].every(isComplete)) faults.push(`${figure.querySelector(".sg-view").ariaLabel} ${selection}`);
      };
      inspectPanels("at first");
      for (const menu of figure.querySelectorAll("select:enabled")) {
        const initialValue = figure.view.signal(menu.name);
        for (const { value } of [...menu.options].filter((option) => !option.selected)) {
          await figure.view.signal(menu.name, value).runAsync();
          inspectPanels(value);
        }
        figure.view.signal(menu.name, initialValue);
      }
    }
    return faults;
  },

  findSmallDiagramTexts() {
    return [...document.querySelectorAll(".sg-diagram text")]
      .filter((text) => /^-?[\d.]+$/.test(text.textContent))
      .filter((text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a < 10)
      .map((text) => text.textContent);
  },
};
