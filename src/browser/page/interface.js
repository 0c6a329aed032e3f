// What the verbs can call.

// Chromium draws a PDF outside the document, which would be read as an empty page.
const unlessPdf = read => (...given) => {
  if (document.contentType !== 'application/pdf' || window !== top) return read(...given);
  throw 'it is a PDF, which has no text here; `download` its link, or use `harnery fetch -o FILE`';
};

return {
  text: unlessPdf(text),
  html,
  links: unlessPdf(links),
  markup: unlessPdf(markup),
  snapshot: unlessPdf(snapshot),
  forgetRefs,
  aim,
  isChecked,
  visibility,
  startFilling,
  startTyping,
  select,
  takesFiles,
  aimWheel,
  scrolled,
  hasMore,
  check: (target, mayBeDisabled) => void (mayBeDisabled ? find : usable)(target),
  origin: () => location.origin,
  aimed: () => aimedAt,
  frame: index => frames[index],
  document: () => document,
  adoptRoot(root) {
    closedRoots.set(root.host, root);
    hasNoRoots.holds = false;
  },
};
