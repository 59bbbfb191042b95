//! Which credentials a server holds, where each comes from, and which requests carry it.

use std::collections::HashMap;

use openapi2mcp_contract::naming;
use openapi2mcp_contract::{
    Applies, Contracts, Credential, CredentialKind, Input, Operation, Place, Schema, Source, Text,
    Tool,
};

use super::names;
use super::pins::{check_header, check_variable};
use super::request::unsent;
use super::sign_in;
use super::suggest::suggest;
use crate::curation::{CredentialRule, CredentialType, Curation};
use crate::diagnostic::{Diagnostics, Origin};
use crate::judge::schemes::{Schemes, is_in_spec};
use crate::spec::model::{self, Api};

/// The credentials that requests need, in the order of their first use.
pub(super) struct Credentials<'a> {
    server_name: &'a str,
    api: &'a Api,
    curation: &'a Curation,
    schemes: &'a Schemes<'a>,
    /// Those that the curation has a rule for, whether or not a request needs them.
    curated: HashMap<&'a str, Credential>,
    /// Each with the place that declares it.
    used: Vec<(Credential, Origin)>,
}

impl<'a> Credentials<'a> {
    /// Checks the curation's credentials, and starts with those that the spec forgot.
    pub fn new(
        server_name: &'a str,
        api: &'a Api,
        curation: &'a Curation,
        schemes: &'a Schemes<'a>,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let mut credentials = Self {
            server_name,
            api,
            curation,
            schemes,
            curated: HashMap::new(),
            used: Vec::new(),
        };
        for (name, rule) in &curation.credentials {
            let origin = curation.origin.child("credentials").child(name);
            check_placement(rule, &origin, diagnostics);
            check_source(rule, &origin, diagnostics);
            check_scheme_exists(name, rule, api, &origin, diagnostics);
            if let Some(mut credential) = credentials.declared(name) {
                sign_in::apply(rule, &mut credential, &origin, api, curation, diagnostics);
                credentials.curated.insert(name, credential);
            }
        }
        for name in &schemes.common {
            if let Some(credential) = credentials.of_scheme(name) {
                credential.applies = Applies::Always;
            }
        }
        credentials
    }

    /// Gives a request the alternatives of its security.
    pub fn secure(&mut self, source: &model::Operation, operation: &mut Operation) {
        for alternative in &source.security {
            let mut names = Vec::new();
            for requirement in alternative {
                let Some(credential) = self.of_scheme(&requirement.scheme) else {
                    continue;
                };
                let is_oauth = matches!(credential.kind, CredentialKind::OAuth { .. });
                if is_oauth && operation.oauth_scope.is_none() && !requirement.scopes.is_empty() {
                    operation.oauth_scope = Some(requirement.scopes.join(" ").into());
                }
                names.push(credential.name.clone());
            }
            if !operation.security.contains(&names) {
                operation.security.push(names);
            }
        }
    }

    /// Makes the server supply an input that is a credential. `None` where a scheme puts its value
    /// there anyway.
    pub fn supply(&mut self, source: &model::Operation, mut input: Input) -> Option<Input> {
        if self.schemes.any_fills(source, &input) {
            return None;
        }
        // A request that a scheme secures can do without it, unless it is part of the path.
        let is_covered = self.schemes.secures(source) && input.place != Place::Path;
        input.required &= !is_covered;
        input.schema = Schema::default().into();
        let mut declared = self.api.schemes.keys();
        let name = match declared.find(|scheme| self.is_same_credential(scheme, &input)) {
            Some(scheme) if is_covered && self.schemes.of(source).any(|own| own == scheme) => {
                return Some(unsent(input));
            }
            Some(scheme) => self.of_scheme(scheme)?.name.clone(),
            None => self.of_parameter(&input.wire, &source.origin),
        };
        Some(input.source(Source::Credential(name)))
    }

    /// Checks the credentials against each other, and against the variables that `contracts` read.
    pub fn finish(
        mut self,
        contracts: &Contracts,
        diagnostics: &mut Diagnostics,
    ) -> Vec<Credential> {
        self.drop_shared_aliases();
        self.check_no_setting_is_taken(diagnostics);
        self.check_no_variable_is_shared(diagnostics);
        let fallback = self.fallback_token(contracts);
        let used = self.used.into_iter().map(|(credential, _)| credential);
        used.chain(fallback).collect()
    }

    fn iter(&self) -> impl Iterator<Item = &Credential> {
        self.used.iter().map(|(credential, _)| credential)
    }

    fn variable(&self, what: &str) -> String {
        names::variable(self.server_name, what)
    }

    /// The variable that the ASCII of a name spells, where that is another.
    fn alias(&self, what: &str) -> Option<Text> {
        let literal = naming::variable(self.server_name, what);
        (literal != self.variable(what)).then(|| literal.into())
    }

    /// Credentials of different kinds must not be read from one variable.
    fn drop_shared_aliases(&mut self) {
        let mut readers = HashMap::<String, Vec<CredentialKind>>::new();
        for credential in self.iter() {
            for variable in credential.under_alias().variables() {
                let kinds = readers.entry(variable).or_default();
                kinds.push(credential.kind.clone());
            }
        }
        let settings = naming::settings_prefix(self.server_name);
        for (credential, _) in &mut self.used {
            credential
                .alias
                .take_if(|alias| alias.starts_with(&settings));
            let variables = credential.under_alias().variables();
            let mut kinds = variables
                .iter()
                .filter_map(|variable| readers.get(variable))
                .flatten();
            if kinds.any(|kind| *kind != credential.kind) {
                credential.alias = None;
            }
        }
    }

    /// A scheme's credential, before the curation says where its value comes from.
    fn declared(&self, name: &str) -> Option<Credential> {
        let kind = self.schemes.kind(name)?;
        let mut credential = Credential::new(name.to_owned(), self.variable(name), kind);
        credential.alias = self.alias(name);
        sign_in::add_issuer(&mut credential, self.api);
        Some(credential)
    }

    /// The credential of a scheme, added on first use. `None` for a scheme that needs none.
    fn of_scheme(&mut self, name: &str) -> Option<&mut Credential> {
        let known = self.iter().position(|credential| credential.name == name);
        if let Some(index) = known {
            return Some(&mut self.used[index].0);
        }
        let mut origin = self.curation.origin.child("credentials").child(name);
        let credential = match self.curated.remove(name) {
            Some(credential) => credential,
            None => {
                if let Some(scheme) = self.api.schemes.get(name) {
                    origin = scheme.origin.clone();
                }
                self.declared(name)?
            }
        };
        self.used.push((credential, origin));
        self.used.last_mut().map(|(credential, _)| credential)
    }

    /// The name of the credential for a parameter that no scheme stands for, added on first use.
    fn of_parameter(&mut self, parameter: &str, origin: &Origin) -> Text {
        let variable = self.variable(parameter);
        for known in self.iter() {
            if known.variable == variable && known.kind != CredentialKind::Basic {
                return known.name.clone();
            }
        }
        let name = Text::from(format!("{parameter} parameter"));
        let mut credential = Credential::new(name.clone(), variable, CredentialKind::Parameter);
        credential.alias = self.alias(parameter);
        self.used.push((credential, origin.clone()));
        name
    }

    /// A scheme for the same key, or of the same name, is the same credential declared twice.
    fn is_same_credential(&self, scheme: &str, input: &Input) -> bool {
        match self.schemes.kind(scheme) {
            Some(CredentialKind::Basic) | None => false,
            Some(CredentialKind::Key { prefix, .. })
                if prefix.is_empty() && self.schemes.fills(scheme, input) =>
            {
                true
            }
            Some(_) => self.variable(scheme) == self.variable(&input.wire),
        }
    }

    /// A spec with no security scheme at all may still need a token.
    fn fallback_token(&self, contracts: &Contracts) -> Option<Credential> {
        if !self.api.schemes.is_empty()
            || self.iter().any(|own| own.kind != CredentialKind::Parameter)
        {
            return None;
        }
        let authorization = self.variable("authorization");
        if self.curation.sets_header("authorization")
            || self.iter().any(|own| own.variable == authorization)
        {
            return None;
        }
        let token = self.variable("token");
        if contracts.variables().any(|(_, pinned)| pinned == token) {
            return None;
        }
        // An operation with a `token` parameter gets the value there, and the others still need it.
        if let Some(parameter) = self.iter().find(|own| own.variable == token) {
            let mut operations = contracts.tools.iter().flat_map(Tool::own_operations);
            if operations.all(|operation| operation.takes(parameter)) {
                return None;
            }
        }
        Some(
            Credential::new("token", token, CredentialKind::bearer()).applies(Applies::WheneverSet),
        )
    }

    /// Only the curation may put a credential among the server's own settings.
    fn check_no_setting_is_taken(&self, diagnostics: &mut Diagnostics) {
        let prefix = naming::settings_prefix(self.server_name);
        for (credential, origin) in &self.used {
            if credential.variable.starts_with(&prefix) && !self.has_curated_variable(credential) {
                diagnostics.error(
                    origin,
                    format!(
                        "the credential `{}` would be read from {}, \
                         among the server's own settings",
                        credential.name, credential.variable
                    ),
                    "give it its own `env` under `credentials` in the curation",
                );
            }
        }
    }

    /// Two credentials in one variable would send each secret where the other belongs.
    fn check_no_variable_is_shared(&self, diagnostics: &mut Diagnostics) {
        let mut owners = HashMap::<String, &Credential>::new();
        for (credential, origin) in &self.used {
            let mut first_clash = None;
            for stem in credential.variables() {
                for variable in [stem.clone(), stem + "_FILE"] {
                    if let Some(other) = owners.insert(variable.clone(), credential) {
                        first_clash.get_or_insert((other, variable));
                    }
                }
            }
            if let Some((other, variable)) = first_clash
                && !self.may_share(other, credential)
            {
                diagnostics.error(
                    origin,
                    format!(
                        "the credentials `{}` and `{}` would share the variable {variable}",
                        other.name, credential.name
                    ),
                    "give one of them its own `env` under `credentials` in the curation",
                );
            }
        }
    }

    /// Naming one variable twice in the curation is a choice, and so is one scheme under two names.
    fn may_share(&self, a: &Credential, b: &Credential) -> bool {
        let is_same =
            a.kind == b.kind && self.has_curated_variable(a) == self.has_curated_variable(b);
        is_same || is_client_of(a, b) || is_client_of(b, a)
    }

    fn has_curated_variable(&self, credential: &Credential) -> bool {
        let rule = self.curation.credentials.get(&*credential.name);
        rule.is_some_and(|rule| rule.env.is_some())
    }
}

/// A key named after an OAuth scheme's client, such as `oauth2ClientSecret`, is that same value.
fn is_client_of(key: &Credential, oauth: &Credential) -> bool {
    let part = key.variable.strip_prefix(&*oauth.variable);
    matches!(oauth.kind, CredentialKind::OAuth { .. })
        && matches!(part, Some("_CLIENT_ID" | "_CLIENT_SECRET"))
}

/// An API key says where it goes, and no other type does.
fn check_placement(rule: &CredentialRule, origin: &Origin, diagnostics: &mut Diagnostics) {
    let is_key = matches!(rule.kind, Some(CredentialType::ApiKey));
    if is_key && rule.name.is_none() {
        diagnostics.error(
            &origin.child("type"),
            "an API key needs a `name`",
            "name its header, query parameter or cookie",
        );
    }
    if !is_key && (rule.name.is_some() || rule.place.is_some()) {
        diagnostics.error(
            &origin.child("name"),
            "`name` and `in` belong to an API key",
            "add `type: api_key`, or remove them",
        );
    }
}

/// A credential comes from a variable or from the caller, never both.
fn check_source(rule: &CredentialRule, origin: &Origin, diagnostics: &mut Diagnostics) {
    if rule.env.is_some() && rule.from_header.is_some() {
        diagnostics.error(
            &origin.child("from_header"),
            "a credential has one source",
            "keep either `env` or `from_header`",
        );
    }
    if let Some(variable) = &rule.env {
        check_variable(variable, &origin.child("env"), diagnostics);
    }
    if let Some(header) = &rule.from_header {
        check_header(header, &origin.child("from_header"), diagnostics);
    }
}

/// A rule without a `type` can only change a scheme of the spec.
fn check_scheme_exists(
    name: &str,
    rule: &CredentialRule,
    api: &Api,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) {
    if rule.kind.is_some() || is_in_spec(api, name) {
        return;
    }
    let nearest = suggest(name, api.schemes.keys().map(String::as_str));
    diagnostics.error(
        origin,
        format!("the spec has no security scheme `{name}`"),
        format!("{nearest} To add a scheme, give it a `type`."),
    );
}
