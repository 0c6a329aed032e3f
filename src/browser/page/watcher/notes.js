// Notes what goes wrong in a page: exceptions, invalid fields and text that a field doesn't keep.

function note(text) {
  const { notes } = ledger.seen();
  if (notes.length < 20 && !notes.includes(text)) notes.push(text);
}

const noteThrown = error => note(`the page threw ${String(error).split('\n')[0]}`);
onWindow('error', event => event.isTrusted && event.message && noteThrown(event.message.replace(/^Uncaught /, '')));
onWindow('unhandledrejection', ({ reason }) => {
  if (reason?.name !== 'AbortError') noteThrown(reason instanceof Error || typeof reason === 'string' ? reason : 'a rejected promise');
});

function noteInvalid(field) {
  const words = text => text?.replace(/\s+/g, ' ').trim();
  const name = words(field.ariaLabel || field.labels?.[0]?.textContent || field.placeholder || field.name || field.id);
  const described = [...(field.ariaErrorMessageElements ?? field.ariaDescribedByElements ?? [])];
  const reason = field.validationMessage || words(described.map(element => element.textContent).join(' '));
  note(`the field "${name ?? ''}" is invalid${reason ? `: ${reason}` : ''}`);
}
onWindow('invalid', ({ target }) => (noteInvalid(target), target.form && ledger.seen().submitted.add(target.form)), true);
onWindow('submit', ({ target }) => ledger.seen().submitted.add(target), true);

const invalidFields = () => [...document.querySelectorAll('[aria-invalid=true]')];

// Those that an action has made invalid, or whose form it has sent.
function noteInvalidFields() {
  const { submitted, invalidAtFirst } = ledger.seen();
  for (const field of invalidAtFirst ? invalidFields() : []) {
    if ((!invalidAtFirst.has(field) || submitted.has(field.form)) && field.checkVisibility()) noteInvalid(field);
  }
}

function notePaste(event, text) {
  const [field] = event.composedPath();
  ledger.seen().pasted = { field, text, before: field.value };
}
onWindow('beforeinput', event => notePaste(event, event.data ?? ''), true);
onWindow('harnery-paste', event => notePaste(event, event.detail), true);

// A page may lay a value out in its own way, spread it over several boxes, or turn it into a tag.
// It may not drop a part of it, or put the old one back.
function isCut({ field, text, before }) {
  if (!field.isConnected || field.localName !== 'input' || parseFloat(field.value.replaceAll(',', '')) === Number(text)) return false;
  const bare = value => value.replace(/[^\p{L}\p{N}]/gu, '').toLowerCase();
  const [kept, given] = [bare(field.value), bare(text)];
  if (kept.includes(given) || !(given.includes(kept) || field.value === before)) return false;
  const inAllBoxes = [...field.getRootNode().querySelectorAll('input')].map(box => box.value).join('');
  return !bare(inAllBoxes).includes(given) && (!!kept || !bare(document.body.innerText).includes(given));
}
