// `scroll`: choosing a pane, and a point at which the wheel turns that one and no other.

const pageScroller = () => document.scrollingElement ?? document.documentElement;
const overflows = element => element.scrollHeight > element.clientHeight + 1;
const isPane = (element, style = getComputedStyle(element)) =>
  /auto|scroll/.test(style.overflowY) && element !== pageScroller() && element.clientHeight > 0 && overflows(element);

function paneAround(node) {
  while (node && !(node.nodeType === Node.ELEMENT_NODE && isPane(node))) node = parentOf(node);
  return node;
}

function largestPaneIn(top) {
  const area = pane => pane.clientWidth * pane.clientHeight;
  const panes = scopesUnder(top).flatMap(scope => [...scope.querySelectorAll('*')].filter(element => isPane(element)));
  return panes.sort((one, other) => area(other) - area(one))[0];
}

// Many apps fill the window, and scroll only a pane in it.
function paneOf(target) {
  if (target === null) return (overflows(pageScroller()) ? null : largestPaneIn(document)) ?? pageScroller();
  const element = find(target);
  if (!isShown(element)) throw 'it is not visible';
  return (isPane(element) ? element : largestPaneIn(element) ?? paneAround(element)) ?? pageScroller();
}

const signOf = direction => (direction === 'up' || direction === 'top' ? -1 : 1);

function roomIn(pane, direction) {
  const range = pane.scrollHeight - pane.clientHeight;
  // A chat's pane starts at its bottom, and counts upward from there.
  const isReversed = pane.scrollTop < 0 || (pane.scrollTop === 0 && getComputedStyle(pane).flexDirection === 'column-reverse');
  const above = isReversed ? range + pane.scrollTop : pane.scrollTop;
  return signOf(direction) < 0 ? above : range - above;
}

let wheeled;

function aimWheel(target, direction) {
  const pane = paneOf(target);
  const isPage = pane === pageScroller();
  if (!isPage) pane.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
  const box = isPage ? new DOMRect(0, 0, innerWidth, innerHeight) : pane.getBoundingClientRect();
  const turnsIt = point => (paneAround(deepestAt(...point)) ?? pageScroller()) === pane && !isFrame(deepestAt(...point) ?? pane);
  const fractions = [0.5, 0.25, 0.75, 0.02, 0.97];
  const points = pointsIn(box, fractions.flatMap(across => fractions.map(down => [across, down])));
  const point = points.find(turnsIt) ?? points[0];
  if (!point) throw 'it is not visible';

  // A step leaves a little of the last view in sight. Any more than there is room for would go to the pane's parent.
  const room = roomIn(pane, direction);
  const step = direction === 'up' || direction === 'down' ? Math.min(box.height, innerHeight) * 0.9 : room;
  const distance = signOf(direction) * Math.ceil(Math.max(Math.min(step, room), isPage ? 1 : 0));
  wheeled = { pane, from: pane.scrollTop, by: Math.min(Math.abs(distance), room) * signOf(direction) };
  aimedAt = pane;
  const { left, top } = pane.getBoundingClientRect();
  return { point, corner: [left, top], distance };
}

// Resolves when the page has been told that the pane is where it was sent. One that snaps, or that a
// script moves instead, is watched until it has come to rest.
async function scrolled() {
  const { pane, from, by } = wheeled;
  const end = performance.now() + 1000;
  for (let last = from, stillFor = 0; stillFor < 3 && performance.now() < end; ) {
    await new Promise(next => (requestAnimationFrame(next), setTimeout(next, 100)));
    if (Math.abs(pane.scrollTop - from - by) < 1) return;
    stillFor = pane.scrollTop === last && last !== from ? stillFor + 1 : 0;
    last = pane.scrollTop;
  }
}

const hasMore = (target, direction) => roomIn(wheeled?.pane.isConnected ? wheeled.pane : paneOf(target), direction) >= 1;
