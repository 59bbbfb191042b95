// Uses the desk through the official TypeScript client: `node client.mjs URL MODE ISSUER`.
// It prints what it saw, as JSON. The client finds the issuer from the server's challenge.
import {
  Client,
  ClientCredentialsProvider,
  SSEClientTransport,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";

const [url, mode, expectedIssuer] = process.argv.slice(2);
const Transport = url.endsWith("/sse") ? SSEClientTransport : StreamableHTTPClientTransport;
const authProvider = new ClientCredentialsProvider({ clientId: "south", clientSecret: "south-secret", expectedIssuer });
const requestInit = { headers: { "X-Desk-Token": "credential-of-south" } };

const client = new Client(
  { name: "desk-check", version: "1" },
  { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode } },
);
client.setRequestHandler("elicitation/create", async () => ({ action: "accept", content: {} }));
await client.connect(new Transport(new URL(url), { authProvider, requestInit }));

const call = (name) => client.callTool({ name, arguments: { id: 1 } });
const seen = {
  version: client.getNegotiatedProtocolVersion(),
  tools: (await client.listTools()).tools.map((tool) => tool.name).filter((name) => name !== "read_more").sort(),
  tenant: (await call("get_ticket")).structuredContent.tenant,
  closed: !(await call("close_ticket")).isError,
};
await client.close();
console.log(JSON.stringify(seen));
