// An OpenID issuer for people, on loopback: `node people.mjs PORT`. Any name signs in, with any password.
// It rotates refresh tokens, and ends the whole sign-in if it sees one twice.
import { generateKeyPairSync, verify } from "node:crypto";
import Provider, { errors } from "oidc-provider";

const port = process.argv[2];
const EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange";
const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

const machine = (client_id, grant_types) => ({
  client_id,
  client_secret: `${client_id}-secret`,
  grant_types,
  redirect_uris: [],
  response_types: [],
});

const provider = new Provider(`http://127.0.0.1:${port}`, {
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  scopes: ["openid", "offline_access", "profile:read"],
  clients: [
    {
      client_id: "terminal",
      application_type: "native",
      token_endpoint_auth_method: "none",
      grant_types: ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code"],
      redirect_uris: ["http://127.0.0.1/callback"],
    },
    machine("api", []),
    machine("server", [EXCHANGE]),
    ...Array.from({ length: 50 }, (_, number) => machine(`caller-${number}`, ["client_credentials"])),
  ],
  rotateRefreshToken: true,
  clockTolerance: 0,
  ttl: { AccessToken: (_context, _token, client) => (client.clientId === "terminal" ? 3 : 600) },
  features: {
    clientCredentials: { enabled: true },
    deviceFlow: { enabled: true },
    introspection: { enabled: true, allowedPolicy: () => true },
    resourceIndicators: {
      enabled: true,
      getResourceServerInfo: (_context, audience) => ({ audience, scope: "", accessTokenFormat: "jwt" }),
    },
  },
});

// The package has no token exchange of its own, and leaves such grants to this hook.
provider.registerGrantType(
  EXCHANGE,
  async (context) => {
    const { client, params } = context.oidc;
    const [header, claims, signature = ""] = params.subject_token.split(".");
    const isSigned = verify("sha256", Buffer.from(`${header}.${claims}`), publicKey, Buffer.from(signature, "base64url"));
    if (!isSigned || params.audience !== "desk" || !params.subject_token_type.endsWith(":access_token")) {
      throw new errors.InvalidGrant();
    }
    const accountId = JSON.parse(Buffer.from(claims, "base64url")).sub;
    const token = new provider.AccessToken({ accountId, client, scope: params.scope });
    context.body = {
      access_token: await token.save(),
      issued_token_type: "urn:ietf:params:oauth:token-type:access_token",
      token_type: "Bearer",
      expires_in: token.expiration,
    };
  },
  ["subject_token", "subject_token_type", "audience", "scope"],
);

provider.on("grant.success", (context) => console.log(`granted ${context.oidc.params.grant_type}`));
provider.on("grant.error", (_context, error) => console.log(`refused ${error.error}`));
provider.listen(Number(port), "127.0.0.1");
