'use strict';

const data = JSON.parse(document.getElementById('data').textContent);

// h makes an element. A child that is a string becomes text, never markup; one that is false or null is left out.
// Properties are the DOM's, such as className and onclick; style is an object, and names with a hyphen are attributes.
function h(tag, properties, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties || {})) {
    if (name === 'style') Object.assign(element.style, value);
    else if (name.includes('-')) element.setAttribute(name, value);
    else element[name] = value;
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) element.append(child);
  }
  return element;
}

// count gives "1 node" or "10,000 nodes".
const count = (number, noun) => `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;

const faint = (...children) => h('span', { className: 'faint' }, children);
const message = (...children) => h('p', { className: 'message faint', role: 'status' }, children);

// focusOn also takes an element that is no control.
function focusOn(element) {
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

// paged fills a container a page at a time, and returns the button that does so.
function paged(container, list, draw, firstSize = 100) {
  let shown = 0;
  const button = h('button', { className: 'more' });
  function add(size) {
    const added = list.slice(shown, shown += size).map(draw);
    container.append(...added);
    button.textContent = `Show more (${(list.length - shown).toLocaleString('en')} left)`;
    button.hidden = shown >= list.length;
    return added;
  }
  button.onclick = () => {
    const [first] = add(Math.max(firstSize, 100));
    if (button.hidden) focusOn(first.querySelector('a, summary') || first);
  };
  add(firstSize);
  return button;
}

const collator = new Intl.Collator('en', { numeric: true });

// sortedTable returns an element, and the function that gives it its rows.
//
// A column has a title, says whether it holds a number, and gives a row's value to sort by and its cell.
// order holds the index of the column that sorts, and whether it is descending. A click on a heading changes it.
function sortedTable(columns, order, firstSize) {
  const body = h('tbody'), foot = h('div');
  const align = column => column.number ? 'number' : 'text';
  const headings = columns.map((column, index) =>
    h('th', { className: align(column), scope: 'col' }, h('button', { onclick: () => sortBy(index) }, column.title)));
  const drawRow = row => h('tr', null, columns.map(column => h('td', { className: align(column), 'data-title': column.title }, column.cell(row))));
  let rows = [];

  function sortBy(index) {
    order.descending = index === order.index ? !order.descending : columns[index].number;
    order.index = index;
    show(rows);
  }
  function show(list) {
    rows = list;
    let sorted = rows;
    if (order.index !== undefined) {
      const { value } = columns[order.index], sign = order.descending ? -1 : 1;
      const compare = (a, b) => typeof a === 'number' ? a - b : collator.compare(a, b);
      sorted = rows.slice().sort((a, b) => sign * compare(value(a), value(b)));
      headings.forEach(heading => heading.removeAttribute('aria-sort'));
      headings[order.index].setAttribute('aria-sort', order.descending ? 'descending' : 'ascending');
    }
    body.replaceChildren();
    foot.replaceChildren(rows.length ? paged(body, sorted, drawRow, firstSize) : message('Nothing matches.'));
  }
  return [h('div', null, h('table', null, h('thead', null, h('tr', null, headings)), body), foot), show];
}
