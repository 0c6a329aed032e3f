// Counts the messages that a page has sent, to itself or to those who answer.

// React renders in tasks that it posts to itself. One of ours, posted after, arrives after.
const post = MessagePort.prototype.postMessage;
const posted = [];
let echo;
wrap(MessagePort.prototype, 'postMessage', (original, port, given) => {
  apply(original, port, given);
  echo ??= new MessageChannel();
  echo.port1.onmessage ??= () => ledger.finish(posted.shift());
  posted.push(ledger.add(0, window));
  apply(post, echo.port2, [0]);
});

// Wrapping a window's postMessage would change the sender that its listeners are told of. So each
// message that arrives is a step, after which the page gets time for another.
addEventListener('message', () => ledger.finish(ledger.add(0, window)), true);

function untilAnswered(original, channel, given) {
  apply(original, channel, given);
  const work = ledger.add(0, window);
  const finish = () => ledger.finish(work);
  channel.addEventListener('message', finish, { once: true });
  startTimer(() => (finish(), channel.removeEventListener('message', finish)), ANSWER);
}
wrap(WebSocket.prototype, 'send', untilAnswered);
wrap(Worker.prototype, 'postMessage', untilAnswered);

// A page can't be seen to ask a frame of another origin for something. So the frame's watcher says
// when it starts and ends its work on a message, in messages that the page doesn't get.
const [FRAME_BUSY, FRAME_IDLE] = ['harnery-frame-busy', 'harnery-frame-idle'];
const busyFrames = [];
addEventListener('message', event => {
  const { data, source } = event;
  if (data === FRAME_BUSY || data === FRAME_IDLE) {
    event.stopImmediatePropagation();
    const { actedAt } = ledger.seen();
    // Some pages talk to their frames all the time, and only what follows an action is waited for.
    if (data === FRAME_IDLE) ledger.finish(busyFrames.shift());
    else busyFrames.push(actedAt && expectAnswer(now() - actedAt));
  } else if (source === parent && source !== window && event.origin !== origin) {
    parent.postMessage(FRAME_BUSY, '*');
    quiet(ANSWER, ANSWER).then(() => parent.postMessage(FRAME_IDLE, '*'));
  }
}, true);

// The word of a frame in another process may come too late.
const mayHearFromFrame = () =>
  listens(window, 'message') && [...document.querySelectorAll('iframe[src]')].some(frame => !frame.contentDocument);
