// `text`, `html` and `links`.

// Returns null if closed shadow roots should be looked for first.
function text(target, rootsAreKnown) {
  if (hasChanged() && !rootsAreKnown) return null;
  const top = target === null ? document.body ?? document.documentElement : find(target);
  if (!top || !(top.checkVisibility() || getComputedStyle(top).display === 'contents')) return { parts: [] };
  if (top.matches('input, textarea')) return { parts: [isSecret(top) ? '' : top.value] };

  // innerText stops at shadow roots and frames, so the way down to each is walked by hand.
  const onTheWay = new Set();
  const isPlain = scopesUnder(document).length === 1 && !document.querySelector('iframe, frame, slot');
  for (const scope of isPlain ? [] : scopesUnder(top)) {
    const walker = document.createTreeWalker(scope, NodeFilter.SHOW_ELEMENT);
    for (let element = scope === top ? top : walker.nextNode(); element; element = walker.nextNode()) {
      if (!shadowOf(element) && element.localName !== 'slot' && !isFrame(element)) continue;
      for (let node = element; node && !onTheWay.has(node); node = node.parentNode ?? node.host) onTheWay.add(node);
    }
  }
  if (!onTheWay.size) return { parts: joined([top.innerText ?? top.textContent]) };

  frames = [];
  const pieces = [];
  const visit = element => {
    const style = getComputedStyle(element);
    if (style.display !== 'contents' && !element.checkVisibility()) return;
    const isCell = style.display === 'table-cell';
    const edge = !isCell && breaksLine(element, style.display) ? '\0' : '';
    pieces.push(isCell && element.previousElementSibling ? '\t' : edge);
    if (isFrame(element)) pieces.push('\0', holeFor(element, ''));
    else if (!onTheWay.has(element)) pieces.push(element.innerText ?? [...element.querySelectorAll('text, mi, mn, mo')].map(part => part.textContent).join(' '));
    else {
      for (const child of childrenOf(element)) {
        if (child.nodeType === Node.ELEMENT_NODE) visit(child);
        else if (child.nodeType === Node.TEXT_NODE && style.visibility === 'visible') {
          pieces.push(style.whiteSpaceCollapse === 'collapse' ? child.data.replace(/\s+/g, ' ') : child.data);
        }
      }
    }
    pieces.push(edge);
  };
  visit(top);
  // However many blocks end and start at one place, that is one line end.
  const withLineEnds = part => (typeof part === 'string' ? part.replace(/ ?\0[\0 ]*/g, '\n') : part);
  return { parts: joined(pieces).map(withLineEnds) };
}

function html(target) {
  if (target !== null) return checkedLength(find(target).outerHTML);
  const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) + '\n' : '';
  return checkedLength(doctype + (document.documentElement?.outerHTML ?? ''));
}

// A line for each visible link: its text, a tab and its URL.
function links(target) {
  hasChanged();
  frames = [];
  const pieces = [];
  const visit = element => {
    if (!element.checkVisibility() && getComputedStyle(element).display !== 'contents') return;
    if (isFrame(element)) pieces.push(holeFor(element, ''));
    const url = element.localName === 'a' && element.hasAttribute('href') && URL.parse(element.getAttribute('href'), element.baseURI);
    if (url && url.protocol !== 'javascript:' && isShown(element)) {
      pieces.push(`${squeezed(element.innerText ?? '') || squeezed(element.computedName ?? '')}\t${url}\n`);
    }
    for (const child of childrenOf(element)) if (child.nodeType === Node.ELEMENT_NODE) visit(child);
  };
  const top = target === null ? document.documentElement : find(target);
  if (top) visit(top);
  return { parts: joined(pieces) };
}
