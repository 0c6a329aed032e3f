// What the verbs can call.

return {
  text,
  html,
  links,
  markup,
  snapshot,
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
