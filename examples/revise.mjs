// Revise one record with `typelink serve`. Run it with Node 18 or later:
//
//     node examples/revise.mjs http://127.0.0.1:8000

const service = process.argv[2] ?? "http://127.0.0.1:8000";
const token = process.env.TYPELINK_SERVE_TOKEN;

const text = "🚗 Lincoln is based in Michigan.";
const start = text.indexOf("Lincoln");
const mention = {
  start,
  end: start + "Lincoln".length,
  types: { ORG: 0.9, PER: 0.1 },
  links: { Abraham_Lincoln: 0.5, Lincoln_Motor_Company: 0.3, "Lincoln,_England": 0.2 },
};

// JavaScript counts an emoji as two characters, so ask for its kind of offsets.
const reply = await fetch(`${service}/revise?offsets=utf-16`, {
  method: "POST",
  headers: {
    "Content-Type": "application/json",
    ...(token && { Authorization: `Bearer ${token}` }),
  },
  body: JSON.stringify({ text, mentions: [mention] }),
});
if (!reply.ok) throw new Error(`${reply.status} ${await reply.text()}`);

for (const { start, end, type, link } of (await reply.json()).mentions) {
  console.log(text.slice(start, end), type, link);
}
