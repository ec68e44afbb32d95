// Shows the tables of `mpimux compare`.

/** @type {{headline: string, runs: string[], tables: {title: string, rows: string[][]}[]}} */
const comparison = dataOfPage();

document.title = byId('title').textContent = comparison.headline;
for (const description of comparison.runs) add(byId('runs'), 'p', description);
for (const {title, rows: [headings, ...rows]} of comparison.tables) {
  const section = add(byId('tables'), 'section');
  add(section, 'h2', title);
  const frame = add(section, 'div');
  frame.className = 'scroll';
  frame.tabIndex = 0;
  fillTable(add(frame, 'table'), headings.map((heading, column) => column === 0 ? heading : `#${heading}`), rows);
}
