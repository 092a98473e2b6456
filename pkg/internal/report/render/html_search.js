
// parseSearch parts the words that pick nodes, as they are in some node's name, from the texts to look for.
// What stands in quotes is always a text.
function parseSearch(typed) {
  const names = [], texts = [];
  for (const [word, quoted] of typed.toLowerCase().matchAll(/["“]([^"”]*)["”]?|\S+/g)) {
    if (quoted === undefined && nodes.some(node => node.lower.includes(word))) names.push(word);
    else texts.push(quoted ?? word);
  }
  return { typed, names, texts, isEmpty: names.length + texts.length === 0, named: withNames(ordered, names) };
}

const withNames = (list, words) => list.filter(node => words.every(word => node.lower.includes(word)));
const quoted = words => words.map(word => `"${word}"`).join(' ');

function mentions(item, texts) {
  item.text ??= [item.label, item.title, item.place, item.body, item.facts.map(fact => fact.values)].flat(2).join('\n').toLowerCase();
  return texts.every(text => item.text.includes(text));
}

// matchOf returns the nodes on which an item matches, or null if it does not match.
// A word in its title picks no nodes, so that a node named ntp1 does not hide the changes to ntp.conf.
function matchOf(item, search) {
  if (search.isEmpty) return item.nodes;
  const names = search.names.filter(word => !item.title.toLowerCase().includes(word));
  const variants = item.variants.filter(variant => mentions(variant, search.texts));
  const matching = withNames(variants.length === 1 ? variants[0].nodes : [...new Set(variants.flatMap(variant => variant.nodes))], names);
  return matching.length > 0 || variants.length > 0 && names.length === 0 ? matching : null;
}

// find returns the nodes of each item that matches, and all the nodes that the search is about.
function find(search) {
  const matches = new Map(), lit = new Set(search.texts.length ? [] : search.named);
  for (const item of items) {
    const matching = matchOf(item, search);
    if (matching) matches.set(item, matching);
    if (matching && lit.size < nodes.length) matching.forEach(node => lit.add(node));
  }
  return { matches, lit };
}

// destination is where Enter leads: to the node that a search names, or else to the list of those that it picks.
function destination({ typed, names, texts, named }) {
  if (names.length === 0) return null;
  const whole = named.filter(node => names.includes(node.lower));
  const short = named.filter(node => names.includes(node.lower.split('.')[0]));
  const only = [whole, short, named].find(list => list.length === 1);
  return only ? nodeAddress(only[0], quoted(texts)) : addressOf('nodes', typed);
}
