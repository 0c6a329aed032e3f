// A proxy auto-configuration script. Chromium asks it about every connection, including those that
// interception never sees, such as WebSockets. `RULES` is put in front of it.

function isListed(host, entries) {
  const covers = (entry) =>
    entry.includes("/") ? isInNetEx(host, entry) : entry == "*" || `.${host}`.endsWith(`.${entry}`);
  return entries.some(covers);
}

function FindProxyForURL(url, spelling) {
  const host = spelling.replace(/\.$/, "");
  const isSecure = /^(https|wss):/.test(url);
  const port = Number(/^\w+:\/\/[^/]*:(\d+)\//.exec(url)?.[1] ?? (isSecure ? 443 : 80));
  const proxy = !isListed(host, RULES.bypass) && (isSecure ? RULES.https : RULES.http);
  const route = proxy || "DIRECT";
  if (RULES.allowed) return isListed(host, RULES.allowed) ? route : RULES.refusal;

  if (!/[.:]/.test(host) || isListed(host, RULES.private)) return RULES.refusal;
  const isPinned = RULES.pins.some((pin) => (pin.host ?? host) == host && pin.port == port);
  if (proxy || isPinned) return route;
  const isPublic = (address) => address && !isListed(address, RULES.private);
  return dnsResolveEx(host).split(";").every(isPublic) ? route : RULES.refusal;
}
