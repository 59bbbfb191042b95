//! A document of JSON as expressions read it: in place, and only as far as they ask.

use std::sync::{Arc, Mutex, OnceLock};

use foldhash::HashMap;
use openapi2mcp_contract::expression::{List, Members, Operand, Record};
use openapi2mcp_contract::naming::MARK;

use super::{Document, Fields, Form, Node};
use crate::sync::lock;

/// An index knows where every so many items start.
const STRIDE: usize = 8;
/// A list of fewer bytes is indexed anew each time that an expression comes to it.
const LARGE_LIST: usize = 4 << 10;

struct Shared {
    document: Document<'static>,
    /// Of the large lists, by where their items start.
    indices: Mutex<HashMap<usize, Arc<Index>>>,
}

struct Index {
    length: usize,
    starts: Vec<usize>,
}

struct Branch {
    shared: Arc<Shared>,
    node: Node,
    index: OnceLock<Arc<Index>>,
}

impl Document<'static> {
    pub fn into_operand(self) -> Operand {
        let shared = Shared::new(self);
        shared.operand(shared.document.root)
    }

    /// Lets `work` read the document, and gives it back.
    pub fn lend<T>(self, work: impl FnOnce(Operand) -> T) -> (Self, T) {
        let shared = Shared::new(self);
        let done = work(shared.operand(shared.document.root));
        match Arc::try_unwrap(shared) {
            Ok(shared) => (shared.document, done),
            Err(shared) => (shared.document.clone(), done),
        }
    }
}

impl Shared {
    fn new(document: Document<'static>) -> Arc<Self> {
        let indices = Mutex::default();
        Arc::new(Self { document, indices })
    }

    fn operand(self: &Arc<Self>, node: Node) -> Operand {
        match node.form {
            Form::Record => Operand::Record(self.branch(node)),
            Form::List => Operand::List(self.branch(node)),
            Form::Text(_) => Operand::Text(self.document.text(&node).into()),
            _ => (&self.document.value(&node)).into(),
        }
    }

    fn branch(self: &Arc<Self>, node: Node) -> Arc<Branch> {
        Arc::new(Branch {
            shared: Arc::clone(self),
            node,
            index: OnceLock::new(),
        })
    }

    fn index(&self, list: &Node) -> Arc<Index> {
        if list.value.len() < LARGE_LIST {
            return Index::new(self.document.fields(list));
        }
        let mut indices = lock(&self.indices);
        let index = indices.entry(list.inner.start);
        Arc::clone(index.or_insert_with(|| Index::new(self.document.fields(list))))
    }
}

impl Index {
    fn new(mut items: Fields<'_>) -> Arc<Self> {
        let (mut length, mut starts) = (0, vec![items.at]);
        while items.next().is_some() {
            length += 1;
            if length % STRIDE == 0 {
                starts.push(items.at);
            }
        }
        Arc::new(Self { length, starts })
    }
}

impl Branch {
    fn index(&self) -> &Index {
        self.index.get_or_init(|| self.shared.index(&self.node))
    }
}

impl List for Branch {
    fn length(&self) -> usize {
        self.index().length
    }

    fn item(&self, index: usize) -> Option<Operand> {
        let mut items = self.shared.document.fields(&self.node);
        items.at = *self.index().starts.get(index / STRIDE)?;
        Some(self.shared.operand(items.nth(index % STRIDE)?))
    }
}

impl Record for Branch {
    fn member(&self, name: &str) -> Option<Operand> {
        let member = self.shared.document.field(&self.node, name)?;
        Some(self.shared.operand(member))
    }

    fn members(&self) -> Members {
        let (document, mut members) = (&self.shared.document, Members::new());
        for member in document.fields(&self.node) {
            let mut name = document.name(&member).unwrap_or_default().into_owned();
            // Two keys that were secrets read alike now.
            while name.contains(MARK) && members.contains_key(&name) {
                name += &format!("_{}", members.len());
            }
            members.insert(name, self.shared.operand(member));
        }
        members
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn an_operand_is_the_value_of_its_document() {
        for length in [0, 1, 7, 8, 9, 16, 700] {
            let items = (0..length).map(|n| json!({"n": n, "in": [[n], "a\n", null, true]}));
            let value = json!({"items": items.collect::<Value>()});
            let document = Document::read(format!("{value:#}"), super::super::Syntax::Json);
            assert_eq!(document.into_operand().to_json(), value);
        }
    }
}
