// An OAuth issuer on loopback: `node issuer.mjs PORT ALGORITHM`. Each client is named after its tenant.
import { generateKeyPairSync } from "node:crypto";
import Provider from "oidc-provider";

const [port, alg] = process.argv.slice(2);
const scope = "tickets:read tickets:write";
const keys = [
  generateKeyPairSync("rsa", { modulusLength: 2048 }),
  generateKeyPairSync("ec", { namedCurve: "P-256" }),
].map(({ privateKey }) => privateKey.export({ format: "jwk" }));

new Provider(`http://127.0.0.1:${port}`, {
  jwks: { keys },
  scopes: scope.split(" "),
  clients: ["north", "south", "fleeting"].map((client_id) => ({
    client_id,
    client_secret: `${client_id}-secret`,
    grant_types: ["client_credentials"],
    redirect_uris: [],
    response_types: [],
  })),
  ttl: { ClientCredentials: (_context, _token, client) => (client.clientId === "fleeting" ? 1 : 600) },
  extraTokenClaims: (_context, token) => ({ tenant: token.clientId }),
  features: {
    devInteractions: { enabled: false },
    clientCredentials: { enabled: true },
    resourceIndicators: {
      enabled: true,
      getResourceServerInfo: (_context, audience) => ({
        audience,
        scope,
        accessTokenFormat: "jwt",
        jwt: { sign: { alg } },
      }),
    },
  },
}).listen(Number(port), "127.0.0.1");
