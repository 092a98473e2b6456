
// The report as objects that refer to each other.
const { nodes } = data;
const sections = data.sections || [];
const items = sections.flatMap(section => section.items);

// In the order of the overview. A node's state is its status, unless that hides a failed check.
const faulty = { name: 'faulty', words: 'failed a check', tone: 'fault' };
const states = [
  { name: 'failed', words: data.sides ? 'newly broken' : 'failed', tone: 'failure', lacksCatalog: true },
  faulty,
  { name: 'not_compared', words: 'not compared', tone: 'caution', lacksCatalog: true },
  { name: 'still_failing', words: 'already broken', tone: 'caution', lacksCatalog: true },
  { name: 'changed', words: 'changed', tone: 'change' },
  { name: 'fixed', words: 'fixed', tone: 'relief' },
  { name: 'compiled', words: 'compiled', tone: 'relief' },
  { name: 'saved', words: 'saved', tone: 'relief' },
  { name: 'unchanged', words: 'unchanged', tone: 'remark' },
];
const stateNamed = name => states.find(state => state.name === name);
const isIn = (node, state) => node.state === state || node.status === state.name;

// members decodes a nodeSet.
function members({ list = [], bits }) {
  if (!bits) return list.map(index => nodes[index]);
  const bytes = atob(bits);
  return nodes.filter((_, index) => bytes.charCodeAt(index >> 3) >> (index & 7) & 1);
}

for (const node of nodes) Object.assign(node, { state: stateNamed(node.status), items: 0, lower: node.name.toLowerCase() });

// Each variant becomes the item as it is on some of its nodes. An item that is the same on all is its own variant.
const sets = data.sets.values();
items.forEach((item, index) => {
  Object.assign(item, { index, whole: item, nodes: members(sets.next().value), facts: item.facts || [] });
  item.variants = item.variants?.map(own => ({
    ...item, place: own.place, nodes: members(sets.next().value),
    facts: [...item.facts.filter(fact => !own.facts.some(other => other.name === fact.name)), ...own.facts],
  })) || [item];
});

for (const item of sections.flatMap(section => section.minor ? [] : section.items)) {
  for (const node of item.nodes) {
    node.items++;
    if (item.tone === 'failure' && !node.state.lacksCatalog) node.state = faulty;
  }
}
const ordered = states.flatMap(state => nodes.filter(node => node.state === state));

const variantsOn = (item, node) => item.variants.filter(variant => variant.nodes.includes(node));
const restartsOf = item => item.facts.find(fact => fact.name === 'Restarts')?.values || [];

// An address is "#PATH?SEARCH".
const addressOf = (path, search) => `#${path}${search ? `?${encodeURIComponent(search)}` : ''}`;
const nodeAddress = (node, search) => addressOf(`node/${encodeURIComponent(node.name)}`, search);

function parseAddress(address) {
  const [, path, kind, name = '', search = ''] = address.match(/^#?(([^/?]*)(?:\/([^?]*))?)(?:\?(.*))?$/);
  return { path, kind, name: decoded(name), search: decoded(search) };
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // it was typed, with a bare %
  }
}
