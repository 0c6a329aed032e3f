// Turns the object that a script gave into data. It runs in the page's own world.
value => {
  const plain = (_, item) => {
    if (item instanceof Node) return item.outerHTML ?? item.textContent;
    if (item instanceof Set || item instanceof NodeList || item instanceof HTMLCollection) return [...item];
    if (item instanceof Map) return Object.fromEntries(item);
    return typeof item === 'bigint' || item instanceof Error || item instanceof RegExp ? String(item) : item;
  };
  let data;
  try {
    data = JSON.parse(JSON.stringify(value, plain));
  } catch {
    return value === undefined ? value : String(value);
  }
  // Neither Chromium nor our JSON parser would pass it on.
  const isDeeper = (item, levels) =>
    typeof item === 'object' && item !== null && (!levels || Object.values(item).some(inner => isDeeper(inner, levels - 1)));
  if (isDeeper(data, 100)) throw 'its value is nested more than 100 levels deep';
  return data;
}
