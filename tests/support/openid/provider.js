// `oidc-provider` with a few people, and a proxy that spreads /ponder/ over some gateways.

import { generateKeyPairSync } from "node:crypto";
import { createServer, request } from "node:http";

import Provider from "oidc-provider";

const { port, proxyPort, gateways, clients, people, options } = JSON.parse(process.env.SETUP);
const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
const claimsOf = (sub) => ({ sub, ...people[sub] });
const API = "urn:ponder";

const provider = new Provider(`http://127.0.0.1:${port}`, {
  ...options,
  clients,
  clientDefaults: {
    grant_types: ["authorization_code", "refresh_token"],
    id_token_signed_response_alg: "ES256",
  },
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  claims: { openid: ["sub", "org", "role"], profile: ["name"] },
  conformIdTokenClaims: false,
  pkce: { required: () => true },
  findAccount: (_, sub) => people[sub] && { accountId: sub, claims: () => claimsOf(sub) },
  extraTokenClaims: (_, token) => claimsOf(token.accountId),
  issueRefreshToken: (_, client) => client.grantTypeAllowed("refresh_token"),
  rotateRefreshToken: true,
  ttl: { AccessToken: 300 },
  // Its own pages load fonts from another host.
  renderError: (context, said) => (context.body = said),
  features: {
    devInteractions: { enabled: false },
    revocation: { enabled: true },
    rpInitiatedLogout: {
      logoutSource(context, form) {
        const yes = '<button form="op.logoutForm" name="logout" value="yes">Leave</button>';
        context.body = `<!doctype html>${form}${yes}`;
      },
    },
    // A public client's access tokens stay opaque.
    resourceIndicators: {
      defaultResource: (_, client) => client.clientSecret && API,
      useGrantedResource: () => true,
      getResourceServerInfo: () => ({
        scope: "openid",
        audience: "ponder",
        accessTokenFormat: "jwt",
        jwt: { sign: { alg: "ES256" } },
      }),
    },
  },
});

provider.use(async (context, next) => {
  const { path, query, req, res } = context;
  if (path === "/people") context.body = Object.assign(people[query.sub], query);
  else if (!path.startsWith("/interaction/")) await next();
  else if (query.as) context.redirect(await provider.interactionResult(req, res, await outcome()));
  else {
    const links = [...Object.keys(people), "Cancel"].map((one) => `<a href=?as=${one}>${one}</a>`);
    context.body = `<!doctype html>${links.join(" ")}`;
  }

  async function outcome() {
    if (!people[query.as]) return { error: "access_denied", error_description: "You cancelled" };
    const { params } = await provider.interactionDetails(req, res);
    const grant = new provider.Grant({ accountId: query.as, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    grant.addResourceScope(API, "openid");
    return { login: { accountId: query.as }, consent: { grantId: await grant.save() } };
  }
});

let turn = 0;
const proxy = createServer({ maxHeaderSize: 2 ** 17 }, (asked, answer) => {
  const { method, headers, url } = asked;
  if (!url.startsWith("/ponder/")) return answer.writeHead(404).end();
  // A sign-in's steps go to each gateway in turn.
  const gateway = gateways[url.includes("/sign-in/") ? turn++ % gateways.length : 0];
  const target = gateway + url.slice("/ponder".length);
  const relay = (reply) => reply.pipe(answer.writeHead(reply.statusCode, reply.headers));
  asked.pipe(request(target, { method, headers }, relay)).on("error", () => answer.destroy());
});

provider.listen(port, "127.0.0.1", () => {
  proxy.listen(proxyPort, "127.0.0.1", () => console.log("Listening."));
});
