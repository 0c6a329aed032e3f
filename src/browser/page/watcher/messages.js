// Counts the messages that a page has sent, to itself or to those who answer.

// Counts a message until one of these channels gets one.
function awaitMessage(...channels) {
  const work = ledger.add(0, window);
  const finish = () => {
    ledger.finish(work);
    stopTimer(timer);
    for (const channel of channels) apply(unlisten, channel, ['message', finish]);
  };
  const timer = startTimer(finish, ANSWER);
  for (const channel of channels) apply(listen, channel, ['message', finish]);
  return work;
}

function untilAnswered(original, channel, given) {
  apply(original, channel, given);
  awaitMessage(channel);
}
wrap(WebSocket.prototype, 'send', untilAnswered);
wrap(Worker.prototype, 'postMessage', untilAnswered);

// React renders in tasks that it posts to itself, which end when they reach the channel's other
// port. If that is with a worker or a frame, an answer is waited for.
const [otherPort, lastPosted] = [new WeakMap(), new WeakMap()];
wrap(MessagePort.prototype, 'postMessage', (original, port, given) => {
  apply(original, port, given);
  const { epoch } = awaitMessage(port, otherPort.get(port) ?? port);
  lastPosted.set(port, { epoch, steps: ledger.steps() });
});
onConstruction('MessageChannel', ({ port1, port2 }) => {
  for (const [from, to] of [[port1, port2], [port2, port1]]) {
    otherPort.set(from, to);
    // A loop from before the verb stays so through a render, unless newer work may have joined that.
    apply(listen, to, ['message', event => {
      const { epoch, steps } = lastPosted.get(from) ?? {};
      if (steps === ledger.steps()) ledger.attribute(event, { epoch, cost: 0 });
    }]);
  }
});

// Wrapping a window's postMessage would change the sender that its listeners are told of. So each
// message that arrives is a step, after which the page gets time for another.
onWindow('message', () => ledger.finish(ledger.add(0, window)), true);

// A page can't be seen to ask a frame of another origin for something. So the frame's watcher says
// when it starts and ends its work on a message, in messages that the page doesn't get.
const [FRAME_BUSY, FRAME_IDLE] = ['harnery-frame-busy', 'harnery-frame-idle'];
const busyFrames = [];
onWindow('message', event => {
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
