//! Which members a merge patch (RFC 7396) may remove with a null.

use super::{Definitions, Schema, Type};

impl Schema {
    /// Keeps a merge patch from removing the value, or an object around it.
    pub fn forbid_removal(&mut self) {
        self.all_of.push(Self {
            not: Some(Box::new(Self::of(Type::Null))),
            ..Self::default()
        });
    }

    /// Whether nothing that the model cannot set would go with the value. A list is not looked
    /// into, since a patch replaces it whole in any case.
    pub fn is_removable(&self, definitions: &Definitions) -> bool {
        let mut seen = Vec::new();
        let mut pending = vec![self];
        while let Some(schema) = pending.pop() {
            if let Some(name) = &schema.reference {
                if !seen.contains(&name) {
                    seen.push(name);
                    pending.push(definitions.get(name));
                }
                continue;
            }
            if schema.rules_out_null() || schema.has_guarded_member() {
                return false;
            }
            pending.extend(schema.properties.values());
            pending.extend(schema.additional_properties.as_deref());
            pending.extend(schema.any_of.iter().chain(&schema.all_of));
        }
        true
    }

    fn rules_out_null(&self) -> bool {
        let not = self.not.as_deref();
        not.is_some_and(|not| not.kind == Some(Type::Null))
    }

    /// A member that is only renamed is forbidden too, but under its old name alone.
    fn has_guarded_member(&self) -> bool {
        self.forbidden.iter().any(|name| {
            let mut properties = self.properties.values();
            properties.all(|property| property.wire_name.as_deref() != Some(name))
        })
    }
}
