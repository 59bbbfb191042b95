//! What the filter is told about a field that a reply declares.

use openapi2mcp_contract::sensitive::{Class, Kind, judge_name};
use openapi2mcp_contract::{Member, Schema};

use super::credential_use::judge_property;
use crate::spec::model::Api;

/// Says that a property of `holder` is sensitive, or that it is harmless though its name would
/// alarm the filter. `parent` is the holder's name.
pub(crate) fn judge_field(
    api: &Api,
    holder: &Schema,
    parent: &str,
    name: &str,
    kind: Kind,
) -> Option<Member> {
    let property = holder.properties.get(name)?;
    let bases = holder.notes.inherits.iter().map(String::as_str);
    let declaring = bases.filter(|base| declares(api, base, name));
    for parent in [parent].into_iter().chain(declaring) {
        if let Some(finding) = judge_property(api, parent, name, property) {
            return Some(Member::Sensitive(
                name.to_owned().into(),
                finding.class,
                finding.reason.into(),
            ));
        }
    }
    // A declared object of scalars looks like an open map at run time.
    let kind = if kind == Kind::Object {
        Kind::Map
    } else {
        kind
    };
    if judge_name(name, "", kind)?.class == Class::Personal {
        return None;
    }
    Some(Member::Harmless(name.to_owned().into()))
}

fn declares(api: &Api, schema: &str, property: &str) -> bool {
    api.schemas
        .get(schema)
        .is_some_and(|schema| schema.properties.contains_key(property))
}
