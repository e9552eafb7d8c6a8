// Usage: node node_redis.js SOCKET
const assert = require("assert");
const { createClient } = require("redis");

async function main() {
  const client = createClient({ socket: { path: process.argv[2] }, name: "web" });
  await client.connect();
  await client.mSet(Array.from({ length: 500 }, (_, n) => [`key${n}`, "v"]).flat());
  const seen = [];
  for await (const keys of client.scanIterator()) seen.push(keys);
  assert.strictEqual(new Set(seen.flat()).size, 500);
  assert.strictEqual(seen.flat().length, 500);

  const replies = await client.multi().hSet("h", "a", "1").expire("h", 60).incr("n").exec();
  assert.deepStrictEqual(replies.map(Number), [1, 1, 1]);
  assert.deepStrictEqual({ ...(await client.hGetAll("h")) }, { a: "1" });

  const listener = client.duplicate();
  await listener.connect();
  await client.configSet("notify-keyspace-events", "Ex");
  let hear;
  const heard = new Promise((resolve) => (hear = resolve));
  await listener.subscribe("__keyevent@0__:expired", hear);
  await client.pSetEx("brief", 5, "v");
  assert.strictEqual(await heard, "brief");
  await listener.quit();
  await client.quit();
  console.log("done");
}

main();
