//! A server's tools, and who may call each.

use std::collections::HashMap;

use openapi2mcp_contract::expression::paths_in;
use openapi2mcp_contract::{Text, Tool, Work, naming};

use crate::caller::Caller;
use crate::error::Error;
use crate::upstream::Upstream;

pub(crate) struct Tools {
    /// The main one first.
    apis: Vec<Upstream>,
    /// Each tool's API, and its position there.
    places: Vec<(usize, usize)>,
    /// Positions in `places`.
    by_name: HashMap<Text, usize>,
}

impl Tools {
    pub fn new(apis: Vec<Upstream>) -> Result<Self, String> {
        let (mut tools, mut places) = (Vec::new(), Vec::new());
        for (api, upstream) in apis.iter().enumerate() {
            tools.extend(&upstream.contracts.tools);
            places.extend((0..upstream.contracts.tools.len()).map(|index| (api, index)));
        }
        let mut by_name = HashMap::with_capacity(tools.len());
        for (index, tool) in tools.iter().enumerate() {
            let name = &tool.name;
            if !naming::is_tool_name(name) {
                return Err(format!(
                    "`{name}` is no tool name; use up to 48 of a-z, 0-9 and _"
                ));
            }
            if naming::OWN_TOOLS.contains(&&**name) || by_name.insert(name.clone(), index).is_some()
            {
                return Err(format!(
                    "two tools are named `{name}`; rename the hand-written one"
                ));
            }
            check_question(tool)?;
            for label in tool.steps().iter().filter_map(|step| step.api.as_ref()) {
                if !apis
                    .iter()
                    .any(|api| api.contracts.label.as_ref() == Some(label))
                {
                    return Err(format!(
                        "`{name}` calls the API `{label}`, which is missing"
                    ));
                }
            }
        }
        for (index, tool) in tools.iter().enumerate() {
            if let Some(alias) = &tool.alias {
                by_name.entry(alias.clone()).or_insert(index);
            }
        }
        Ok(Self {
            apis,
            places,
            by_name,
        })
    }

    /// Refuses to serve when no request could go anywhere, or no tool is left.
    pub fn check_ready(&self) -> Result<(), String> {
        if self.places.is_empty() {
            return Err("there is no tool; `openapi2mcp inspect` shows why".into());
        }
        if self.of(&Caller::default()).next().is_none() {
            let flag = match self.main().read_only {
                true => "--read-only",
                false => "--destructive off",
            };
            return Err(format!("{flag} leaves no tool; drop the flag"));
        }
        let mut ready = Ok(());
        for api in &self.apis {
            for operation in api.contracts.callers().flat_map(Tool::own_operations) {
                match api.base_url(operation) {
                    Ok(_) => return Ok(()),
                    Err(error) => ready = Err(error.message),
                }
            }
        }
        ready
    }

    pub fn all(&self) -> impl Iterator<Item = &Tool> {
        self.apis.iter().flat_map(|api| &api.contracts.tools)
    }

    /// The tool at a position of [`all`](Self::all).
    pub fn at(&self, position: usize) -> &Tool {
        let (api, index) = self.places[position];
        &self.apis[api].contracts.tools[index]
    }

    /// The main one first.
    pub fn apis(&self) -> &[Upstream] {
        &self.apis
    }

    pub fn main(&self) -> &Upstream {
        &self.apis[0]
    }

    /// Those that a caller may see and call.
    pub fn of<'a>(&'a self, caller: &'a Caller) -> impl Iterator<Item = &'a Tool> {
        self.all().filter(|tool| self.admits(tool, caller))
    }

    /// A tool by its name, whoever may call it.
    pub fn get(&self, name: &str) -> Option<&Tool> {
        Some(self.at(*self.by_name.get(name)?))
    }

    /// The API that a tool calls, and whose schemas its arguments refer to.
    pub fn upstream(&self, tool: &Tool) -> &Upstream {
        match self.by_name.get(&tool.name) {
            Some(&position) => &self.apis[self.places[position].0],
            None => self.main(),
        }
    }

    /// The first stage of a call. A tool that is not admitted does not exist for the caller.
    pub fn admit(&self, name: &str, caller: &Caller) -> Result<&Tool, Error> {
        match self.get(name) {
            Some(tool) if self.admits(tool, caller) => Ok(tool),
            _ => Err(self.unknown(name, caller)),
        }
    }

    pub fn admits(&self, tool: &Tool, caller: &Caller) -> bool {
        // The rule is the same for every API.
        self.main().admits(tool, caller)
    }

    /// What to tell a caller who names a tool that they do not have.
    pub fn unknown(&self, name: &str, caller: &Caller) -> Error {
        let names = self.of(caller).map(|tool| &*tool.name);
        let hint = naming::hint(naming::nearest(name, names));
        let name = naming::clip(name, 100);
        Error::new(format!("There is no tool named `{name}`.{hint}"))
    }
}

/// The generator has checked every question but those of hand-written tools.
fn check_question(tool: &Tool) -> Result<(), String> {
    let (Some(question), Work::Custom(inputs)) = (&tool.confirm, &tool.work) else {
        return Ok(());
    };
    let name = &tool.name;
    let paths = paths_in(question)
        .map_err(|cause| format!("the question of `{name}` is no template: {cause}"))?;
    for path in paths {
        let mut steps = path.split('.');
        let is_known = match (steps.next(), steps.next()) {
            (Some("input"), Some(argument)) => inputs.iter().any(|input| input.name == argument),
            (root, _) => root == Some("input"),
        };
        if !is_known {
            return Err(format!(
                "the question of `{name}` reads `{path}`; it can read only `input.` and an argument"
            ));
        }
    }
    Ok(())
}
