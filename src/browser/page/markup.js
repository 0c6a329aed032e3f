// For `markdown`: the page as a reader sees it, written as plain HTML with no need of style sheets.

const VOID_TAGS = setOf('area br col embed hr img input source track wbr');
const LIVE_ATTRIBUTES = setOf('style hidden checked selected srcdoc');
const escaped = text => text.replace(/[&<"]/g, sign => `&#${sign.charCodeAt(0)};`);

// Reading a computed property is most of the cost of a page, so each is read once.
function lookOf(element) {
  const { display, whiteSpace, textDecorationLine, visibility } = getComputedStyle(element);
  return { display, whiteSpace, isStruck: textDecorationLine.includes('line-through'), isVisible: visibility === 'visible' };
}

function liveAttributes(element, tag, look, parentLook) {
  let written = '';
  const write = (name, value) => (written += ` ${name}="${escaped(value)}"`);
  // `attributes` would make a node for each.
  for (const name of element.getAttributeNames()) {
    if (LIVE_ATTRIBUTES.has(name) || !/^[\w:-]+$/.test(name) || (name === 'value' && tag === 'input')) continue;
    const value = element.getAttribute(name) ?? '';
    // A frame's addresses are relative to its own.
    write(name, ((name === 'href' || name === 'src') && URL.parse(value, element.baseURI)?.href) || value);
  }
  if (tag === 'input') write('value', isSecret(element) ? '' : element.value);
  if (element.checked === true) write('checked', '');
  if (element.selected === true) write('selected', '');

  let style = /^(block|flex|grid|flow-root)/.test(look.display) ? 'display:block;' : '';
  if (look.whiteSpace !== (parentLook?.whiteSpace ?? 'normal')) style += `white-space:${look.whiteSpace};`;
  if (look.isStruck) style += 'text-decoration:line-through';
  if (style) write('style', style);
  return written;
}

function markup(target) {
  hasChanged();
  frames = [];
  const pieces = window === top ? [`<!doctype html><title>${escaped(document.title)}</title>`] : [];
  const visit = (element, parentLook) => {
    const [name, look] = [element.localName, lookOf(element)];
    const isListed = name === 'option' || name === 'optgroup';
    if (look.display !== 'contents' && !isListed && !element.checkVisibility()) return;
    if (isFrame(element)) return pieces.push('<div>', holeFor(element, ''), '</div>');
    if (name === 'slot') return visitChildren(element, look);
    if (VOID_TAGS.has(name) && !look.isVisible) return;

    const tag = name === 'body' && window !== top ? 'div' : name;
    // A parser drops the first line end of these two.
    pieces.push(`<${tag}${liveAttributes(element, tag, look, parentLook)}>${tag === 'pre' || tag === 'textarea' ? '\n' : ''}`);
    if (name === 'textarea') pieces.push(escaped(element.value));
    else visitChildren(element, look);
    if (!VOID_TAGS.has(tag)) pieces.push(`</${tag}>`);
  };
  const visitChildren = (element, look) => {
    for (const child of childrenOf(element)) {
      const kind = child.nodeType;
      if (kind === Node.ELEMENT_NODE) visit(child, look);
      else if (kind === Node.TEXT_NODE && look.isVisible) pieces.push(escaped(child.data));
    }
  };
  const root = target === null ? document.body ?? document.documentElement : find(target);
  if (root) visit(root, null);
  return { parts: joined(pieces) };
}
