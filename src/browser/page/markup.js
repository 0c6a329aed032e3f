// For `markdown`: the page as a reader sees it, written as plain HTML with no need of style sheets.

const VOID_TAGS = setOf('area br col embed hr img input source track wbr');
const LIVE_ATTRIBUTES = setOf('style hidden checked selected srcdoc');
const escaped = text => text.replace(/[&<"]/g, sign => `&#${sign.charCodeAt(0)};`);

function liveAttributes(element, style, parentStyle) {
  const attributes = new Map();
  for (const { name, value } of element.attributes) {
    if (LIVE_ATTRIBUTES.has(name) || !/^[\w:-]+$/.test(name)) continue;
    // A frame's addresses are relative to its own.
    const isAddress = name === 'href' || name === 'src';
    attributes.set(name, (isAddress && URL.parse(value, element.baseURI)?.href) || value);
  }
  if (element.localName === 'input') attributes.set('value', isSecret(element) ? '' : element.value);
  for (const state of ['checked', 'selected']) if (element[state] === true) attributes.set(state, '');

  const styles = [
    /^(block|flex|grid|flow-root)/.test(style.display) && 'display:block',
    style.whiteSpace !== (parentStyle?.whiteSpace ?? 'normal') && `white-space:${style.whiteSpace}`,
    style.textDecorationLine.includes('line-through') && 'text-decoration:line-through',
  ].filter(Boolean);
  if (styles.length) attributes.set('style', styles.join(';'));
  return [...attributes].map(([name, value]) => ` ${name}="${escaped(value)}"`).join('');
}

function markup(target) {
  hasChanged();
  frames = [];
  const pieces = window === top ? [`<!doctype html><title>${escaped(document.title)}</title>`] : [];
  const visit = (element, parentStyle) => {
    const [name, style] = [element.localName, getComputedStyle(element)];
    const isListed = name === 'option' || name === 'optgroup';
    if (style.display !== 'contents' && !isListed && !element.checkVisibility()) return;
    if (isFrame(element)) return pieces.push('<div>', holeFor(element, ''), '</div>');
    if (name === 'slot') return visitChildren(element, style);
    const isVisible = style.visibility === 'visible';
    if (VOID_TAGS.has(name) && !isVisible) return;

    const tag = name === 'body' && window !== top ? 'div' : name;
    // A parser drops the first line end of these two.
    pieces.push(`<${tag}${liveAttributes(element, style, parentStyle)}>${/^(pre|textarea)$/.test(tag) ? '\n' : ''}`);
    if (name === 'textarea') pieces.push(escaped(element.value));
    else visitChildren(element, style);
    if (!VOID_TAGS.has(tag)) pieces.push(`</${tag}>`);
  };
  const visitChildren = (element, style) => {
    for (const child of childrenOf(element)) {
      if (child.nodeType === Node.ELEMENT_NODE) visit(child, style);
      else if (child.nodeType === Node.TEXT_NODE && style.visibility === 'visible') pieces.push(escaped(child.data));
    }
  };
  const root = target === null ? document.body ?? document.documentElement : find(target);
  if (root) visit(root, null);
  return { parts: joined(pieces) };
}
