
// A view gives its content, and the set of the nodes that it is about, if not all. It takes the name in its
// address, the search, and the order of its table.
const views = new Map([['', itemsView], ['items', itemsView], ['item', itemView], ['nodes', nodesView], ['node', nodeView]]);

function itemsView(_, search) {
  const { matches, lit } = find(search);
  const listingsOf = item => matches.has(item) ? [{ item, on: matches.get(item), typed: search.typed }] : [];
  return { content: [picked(search, 'items'), itemList(listingsOf, search)], lit };
}

function itemView(index, search, order) {
  const item = /^\d+$/.test(index) && items[index];
  if (!item) return missing('item', index);
  const lit = new Set(matchOf(item, search));
  return { content: [itemRow({ item, on: item.nodes }, true), nodeTable(ordered.filter(node => lit.has(node)), order)], lit };
}

function nodesView(name, search, order) {
  const state = stateNamed(name);
  if (name && !state) return missing('state', name);
  const { lit } = find(search), list = ordered.filter(node => lit.has(node) && (!state || isIn(node, state)));
  return { content: [picked(search, name ? `nodes/${name}` : 'nodes'), nodeTable(list, order, state)], lit: new Set(list) };
}

function nodeView(name, search) {
  const node = nodes.find(node => node.name === name) || nodes.find(node => node.lower === name.toLowerCase());
  if (!node) return missing('node', name);
  const words = [...search.names, ...search.texts];
  const listingsOf = item => variantsOn(item, node).filter(own => mentions(own, words)).map(own => ({ item: own, on: item.nodes, node }));
  return {
    content: [
      picked(search),
      h('h2', { id: 'node' }, node.name),
      h('p', null, stateOf(node), faint(` · ${count(node.resources, 'resource')} · ${node.ms.toFixed(1)} ms · ${node.engine}`)),
      node.status === 'changed' && restartList(items.flatMap(item => variantsOn(item, node))),
      itemList(listingsOf, search),
    ],
    lit: new Set([node]),
  };
}

// restartList has all that some changes restart, each with the changes that do it.
function restartList(changes) {
  const causes = new Map();
  for (const change of changes) {
    for (const restart of restartsOf(change)) {
      if (!causes.has(restart)) causes.set(restart, []);
      causes.get(restart).push(change.title);
    }
  }
  if (!causes.size) return message('Its changes restart nothing.');
  const list = h('ul', { id: 'restarts' });
  const row = restart => {
    const [first, ...others] = causes.get(restart);
    return h('li', null, h('strong', null, restart), faint(` for ${first}`, others.length > 0 && ` and ${count(others.length, 'other change')}`));
  };
  return [h('h2', null, 'Restarts', faint(` ${causes.size}`)), list, paged(list, [...causes.keys()].sort(), row)];
}

const missing = (noun, name) => ({
  content: [h('h2', null, `No such ${noun}`), message('This report has no ', h('code', null, name), '. ', h('a', { href: '#nodes' }, 'See all its nodes.'))],
  lit: new Set(),
});

// picked says which words were taken for names. With a path, it offers to look for them as texts there.
function picked({ names, texts, named }, path) {
  return names.length > 0 && h('p', { id: 'picked' },
    named.length > 0 ? [`With ${names.join(' and ')} in their names: `, someNodes(named, addressOf('nodes', names.join(' '))), '. ']
      : `No node has ${names.join(' and ')} in its name. `,
    path && h('a', { className: 'as-text', href: addressOf(path, quoted([...texts, ...names])) }, 'Search the text instead.'));
}

const searchBox = h('input', { id: 'search', type: 'search', placeholder: 'Search resources, files, values and nodes', ariaLabel: 'Search' });
const itemsTab = h('a', { id: 'by-item' }, data.sides ? 'By change' : 'By finding'), nodesTab = h('a', { id: 'by-node' }, 'By node');
const main = h('main');
const header = h('header', null,
  h('p', { className: 'faint' }, `troupe ${data.command}`,
    data.sides && [' from ', h('code', null, data.sides[0]), ' to ', h('code', null, data.sides[1])], ` · ${data.seconds.toFixed(1)} s`),
  h('h1', null, data.headline), legend(), overview.canvas, overview.caption);

// A visit is an entry of the browser's history. It keeps its elements, so Back finds all as it was left.
const visits = new Map();
let visit = { order: { index: 1, descending: false } };

function draw() {
  const { kind, name, search } = parseAddress(location.hash);
  const { content, lit } = views.has(kind) ? views.get(kind)(name, parseSearch(search), visit.order) : missing('page', kind);
  Object.assign(visit, { element: h('div', null, content), lit });
}

function show() {
  const { kind, search } = parseAddress(location.hash);
  if (searchBox.value !== search) searchBox.value = search;
  itemsTab.href = addressOf('items', search);
  nodesTab.href = addressOf('nodes', search);
  itemsTab.ariaCurrent = !kind.startsWith('node');
  nodesTab.ariaCurrent = kind.startsWith('node');
  main.replaceChildren(visit.element);
  overview.lit = visit.lit;
  paintOverview();
}

function arrive() {
  const focused = document.activeElement;
  Object.assign(visit, { scroll: scrollY, focused });
  if (visits.has(history.state)) {
    visit = visits.get(history.state);
  } else {
    visit = { order: { ...visit.order }, scroll: 0, focused: main.contains(focused) ? main : focused };
    history.replaceState(Math.random(), ''); // entries from before a reload have keys too
    visits.set(history.state, visit);
    draw();
  }
  show();
  if (visit.focused !== document.body) focusOn(visit.focused);
  scrollTo(0, visit.scroll);
}

searchBox.oninput = () => {
  history.replaceState(history.state, '', addressOf(parseAddress(location.hash).path || 'items', searchBox.value));
  draw();
  show();
  scrollTo(0, Math.min(scrollY, header.offsetHeight));
};
searchBox.onkeydown = event => {
  const address = event.key === 'Enter' && destination(parseSearch(searchBox.value));
  if (address) location.hash = address;
};

document.body.append(header, h('nav', null, itemsTab, nodesTab, searchBox), main);
history.scrollRestoration = 'manual';
onpopstate = arrive;
arrive();
