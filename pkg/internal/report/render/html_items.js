
// The parts of which views are made. Nothing is drawn until it is asked for, so a large fleet opens at once.
const stateOf = node => h('span', { className: `state ${node.state.tone}` }, node.state.words);
const nodeLink = node => h('a', { href: nodeAddress(node) }, node.name);

// someNodes links to the first few of a list, and to an address with all of it.
function someNodes(list, address) {
  const links = list.slice(0, 4).map((node, i) => [i > 0 && ', ', nodeLink(node)]);
  return [links, list.length > links.length && [' … ', h('a', { className: 'all', href: address }, `all ${count(list.length, 'node')}`)]];
}

// folded draws its content when it is first opened.
function folded(className, summary, content, open) {
  const details = h('details', { className, open }, h('summary', null, summary));
  const fill = () => details.open && details.children.length === 1 && details.append(content());
  details.ontoggle = fill;
  fill();
  return details;
}

// A listing is an item as a view shows it: on some nodes, for a typed search, and perhaps on one node's page.
function itemDetails({ item, on, typed, node }) {
  const marks = item.diff ? { '+': 'added', '-': 'removed', '@': 'faint' } : {};
  const row = (name, ...value) => [h('dt', null, name), h('dd', null, value)];
  const body = h('pre');
  return h('div', { className: 'inside' },
    item.body && [body, paged(body, item.body, line => h('div', { className: marks[line[0]] || '' }, line), 500)],
    node && borrowed(item, node),
    h('dl', null,
      item.place && row('At', h('code', null, item.place)),
      item.facts.map(fact => fact.values.length > 0 && row(fact.name, fact.values.join(', '))),
      on.length > 0 && row('On', someNodes(on, addressOf(`item/${item.index}`, typed)))));
}

function hasContext(diff) {
  const hunk = diff.findIndex(line => line[0] === '@');
  return hunk >= 0 && diff.slice(hunk).some(line => line[0] === ' ');
}

// borrowed says which of an item's text is its first node's, and may not be another's.
function borrowed(item, node) {
  const [first] = item.whole.nodes;
  if (first === node) return null;
  if (item.diff) return hasContext(item.body || []) && message('The unchanged lines are those of ', nodeLink(first), '.');
  return (item.body || item.title.includes(first.name)) && message('The wording is that of ', nodeLink(first), '.');
}

function itemRow(listing, open) {
  const { item, on } = listing, className = `item ${item.tone}`, total = item.whole.nodes.length, restarts = restartsOf(item);
  const title = h('span', { className: 'title' }, item.label && [h('span', { className: 'label' }, item.label), ' '], item.title);
  if (!total && !item.body && !item.facts.length) {
    return h('div', { className: `${className} bare` }, title, item.place && h('code', { className: 'faint' }, item.place));
  }
  return folded(className, [
    title,
    restarts.length > 0 && h('span', { className: 'restarts' }, restarts.length > 1 ? count(restarts.length, 'restart') : `restarts ${restarts[0]}`),
    total > 0 && [
      h('span', { className: 'number' }, on.length < total && `${on.length.toLocaleString('en')} of `, count(total, 'node')),
      h('span', { className: 'share' }, h('i', { style: { width: `${100 * on.length / nodes.length}%` } })),
    ],
  ], () => itemDetails(listing), open);
}

// itemList shows the listings that listingsOf gives for each item, and opens the first few of what matters.
function itemList(listingsOf, search) {
  let toOpen = 5;
  const lists = sections.map(section => {
    const listings = section.items.flatMap(listingsOf), open = !search.isEmpty || !section.minor;
    const content = () => {
      const rows = h('div');
      return h('div', null, rows, paged(rows, listings, listing => itemRow(listing, open && listing.on.length > 0 && toOpen-- > 0)));
    };
    return listings.length > 0 && folded('section', [h('h2', null, section.title), faint(` ${listings.length.toLocaleString('en')}`)], content, open);
  });
  return lists.some(Boolean) ? lists : message(search.isEmpty ? 'There is nothing to report.' : 'Nothing matches.');
}

const numberColumn = (title, key) =>
  ({ title, number: true, value: node => node[key], cell: node => node[key].toLocaleString('en', { maximumFractionDigits: 1 }) });
const nodeColumns = [
  { title: 'Node', value: node => node.name, cell: nodeLink },
  { title: 'State', value: node => states.indexOf(node.state), cell: stateOf },
  numberColumn(data.sides ? 'Changes and findings' : 'Findings', 'items'),
  numberColumn('Resources', 'resources'),
  numberColumn('ms', 'ms'),
  { title: 'Engine', value: node => node.engine, cell: node => node.engine },
];

function nodeTable(list, order, state) {
  const [table, show] = sortedTable(nodeColumns, order);
  show(list);
  return [h('h2', { id: 'total' }, count(list.length, 'node'), state && faint(` · ${state.words}`)), table];
}
