// Turns the object that a script gave into data. It runs in the page's own world.
value => {
  const plain = (_, item) => {
    if (item instanceof Node) return item.outerHTML ?? item.textContent;
    if (item instanceof Set || item instanceof NodeList || item instanceof HTMLCollection) return [...item];
    if (item instanceof Map) return Object.fromEntries(item);
    return typeof item === 'bigint' || item instanceof Error || item instanceof RegExp ? String(item) : item;
  };
  try {
    return JSON.parse(JSON.stringify(value, plain));
  } catch {
    return value === undefined ? value : String(value);
  }
}
