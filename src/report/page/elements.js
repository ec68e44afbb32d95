// Makes the page's elements. Text from a run is only ever set as textContent.

/** @param {string} id */
const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

const dataOfPage = () => JSON.parse(byId('data').textContent ?? '');

/** @param {Element} parent @param {string} tag @param {string} text */
function add(parent, tag, text = '') {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

/** A heading that starts with # marks a column of numbers.
 * @param {Element} table @param {string[]} headings @param {string[][]} rows */
function fillTable(table, headings, rows) {
  (headings.length > 0 ? [headings, ...rows] : rows).forEach(cells => {
    const row = add(table, 'tr');
    cells.forEach((text, column) => {
      const cell = cells === headings ? add(row, 'th', text.replace(/^#/, '')) : add(row, 'td', text);
      if (headings[column]?.startsWith('#')) cell.className = 'number';
    });
  });
}
