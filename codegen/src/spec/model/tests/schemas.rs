//! Lowering schemas to the contracts' dialect.

use openapi2mcp_contract::schema::Marker;

use super::*;

/// Lowers `S` among `schemas`, and checks it and its warnings.
#[track_caller]
fn check(schemas: &str, expected: Value, warned: &[&str]) -> Api {
    let (api, warnings) = with_schemas("3.1.0", schemas);
    assert_eq!(json!(api.schemas["S"]), expected);
    assert_warned(&warnings, warned);
    api
}

#[test]
fn every_spelling_of_null_becomes_nullable() {
    let choice = json!({"type": "string", "nullable": true, "enum": ["a"]});
    check("S: {type: [string, 'null'], const: a}", choice.clone(), &[]);
    check("S: {enum: [a, null]}", choice.clone(), &[]);
    check(
        "S: {oneOf: [{type: string, enum: [a]}, {type: 'null'}]}",
        choice,
        &[],
    );
    check(
        "S: {anyOf: [@T, {const: null}]}\nT: {type: string}",
        json!({"$ref": "T", "nullable": true}),
        &[],
    );
}

#[test]
fn a_list_of_types_becomes_branches() {
    let branches = json!([{"type": "string"}, {"type": "array", "items": {"type": "string"}}]);
    check(
        "S: {type: [string, array], items: {type: string}}",
        json!({"anyOf": branches}),
        &[],
    );
}

#[test]
fn a_reference_with_only_annotations_stays_one() {
    let api = check(
        "S: {type: string, allOf: [@T, {description: Mine, x-ms-secret: true}]}\nT: {type: string}\nUnused: {type: array}",
        json!({"$ref": "T", "description": "Mine"}),
        &[],
    );
    assert_eq!(api.schemas["S"].notes.marker, Some(Marker::Secret));
    assert!(!api.schemas.contains_key("Unused"));
}

#[test]
fn rules_beside_a_reference_count_from_3_1_on() {
    let schemas = "S: {$ref: '#/components/schemas/T', maxLength: 2}\nT: {type: string}";
    check(schemas, json!({"type": "string", "maxLength": 2}), &[]);
    assert_eq!(
        json!(with_schemas("3.0.3", schemas).0.schemas["S"]),
        json!({"$ref": "T"})
    );
}

#[test]
fn all_of_merges_properties_and_keeps_the_rest() {
    let api = check(
        "S: {allOf: [@B, {required: [n], properties: {n: {maximum: 5}, s: {pattern: b, enum: [ab, bc]}}}]}
B: {allOf: [@A], properties: {s: {type: string, pattern: a, enum: [ab, ac]}}}
A: {type: object, properties: {n: @N}}
N: {type: integer, minimum: 1, maximum: 9}",
        json!({"type": "object", "required": ["n"], "properties": {
            "n": {"type": "integer", "minimum": 1, "maximum": 5},
            "s": {"type": "string", "enum": ["ab"], "pattern": "a", "allOf": [{"pattern": "b"}]},
        }}),
        &[],
    );
    assert_eq!(api.schemas["S"].notes.inherits, ["A", "B"]);
}

#[test]
fn a_property_may_narrow_its_own_schema() {
    let (api, _) = with_schemas(
        "3.0.3",
        "S: {type: object, properties: {next: {allOf: [@S, {required: [next]}]}}}",
    );
    let next = &api.schemas[api.schemas["S"].properties["next"]
        .reference
        .as_ref()
        .unwrap()];
    assert_eq!(next.required, ["next"]);
    assert_eq!(next.properties, api.schemas["S"].properties);
}

#[test]
fn loops_that_enter_no_value_are_cut() {
    check(
        "S: {allOf: [@T, {minLength: 1}]}\nT: {allOf: [@S, {type: string}]}",
        json!({"type": "string", "minLength": 1}),
        &[],
    );
    check(
        "S: {anyOf: [@S, {type: string}]}",
        json!({"anyOf": [{"type": "string"}]}),
        &[],
    );
    check("S: {allOf: [@S]}", json!({}), &[]);
}

#[test]
fn the_model_grows_with_the_spec_and_not_with_its_paths() {
    let level = |level: usize| {
        let member = format!("{{allOf: [@L{}, {{minProperties: 1}}]}}", (level + 1) % 60);
        format!("\nL{level}: {{type: object, properties: {{a: {member}, b: {member}}}}}")
    };
    let (api, warnings) = with_schemas(
        "3.0.3",
        &format!("S: @L0{}", (0..60).map(level).collect::<String>()),
    );
    assert_warned(&warnings, &[]);
    assert!(json!(api.schemas).to_string().len() < 60 * 500);
}

#[test]
fn a_common_ancestor_is_inherited_once() {
    let level = |level: usize| {
        format!(
            "\nL{level}: {{allOf: [@L{0}, @L{0}], pattern: p{level}}}",
            level + 1
        )
    };
    let (api, warnings) = with_schemas(
        "3.0.3",
        &format!(
            "S: @L0\nL30: {{}}{}",
            (0..30).map(level).collect::<String>()
        ),
    );
    assert_warned(&warnings, &[]);
    assert_eq!(api.schemas["L0"].all_of.len(), 29);
}

#[test]
fn a_parent_is_the_union_of_its_subtypes() {
    let api = check(
        "S: {type: object, properties: {form: {type: string}}, discriminator: {propertyName: form}}
Disc: {allOf: [@S, {properties: {radius: {type: number}}}]}
Dot: {allOf: [@S], x-discriminator-value: dot}
Ring: {allOf: [@Disc, {properties: {hole: {type: number}}}]}",
        json!({"anyOf": [
            {"$ref": "Disc", "description": "When form is \"Disc\".", "when": ["form", "Disc"]},
            {"$ref": "Dot", "description": "When form is \"dot\".", "when": ["form", "dot"]},
            {"$ref": "Ring", "description": "When form is \"Ring\".", "when": ["form", "Ring"]},
            {"$ref": "SBase", "description": "When form is \"S\".", "when": ["form", "S"]},
        ]}),
        &[],
    );
    assert!(
        api.schemas["Ring"]
            .properties
            .keys()
            .eq(["form", "radius", "hole"])
    );
    assert!(api.schemas["Dot"].properties.keys().eq(["form"]));
    assert_eq!(api.schemas["SBase"].notes.inherits, ["S"]);
}

#[test]
fn a_subtype_does_not_inherit_its_parents_branches() {
    let (api, _) = with_schemas(
        "3.0.3",
        "S: {type: object, required: [form], properties: {form: {}}, oneOf: [@A, @B]}
A: {allOf: [@S, {properties: {a: {}}}]}
B: {allOf: [@S, {properties: {b: {}}}]}",
    );
    assert_eq!(
        json!(api.schemas["A"]),
        json!({"type": "object", "required": ["form"], "properties": {"form": {}, "a": {}}})
    );
    assert_eq!(api.schemas["S"].any_of.len(), 2);
}

#[test]
fn conditions_become_alternatives() {
    let (test, then) = (json!({"required": ["a"]}), json!({"minProperties": 2}));
    let expected = json!({"allOf": [{"anyOf": [{"not": test}, then]}]});
    check(
        "S: {if: {required: [a]}, then: {minProperties: 2}}",
        expected.clone(),
        &[],
    );
    check(
        "S: {dependentSchemas: {a: {minProperties: 2}}}",
        expected,
        &[],
    );
    check(
        "S: {if: {required: [a]}, else: {minProperties: 2}}",
        json!({"allOf": [{"anyOf": [test, then]}]}),
        &[],
    );
    check("S: {not: {type: string, pattern: '(?=a)'}}", json!({}), &[]);
}

#[test]
fn anchors_ids_and_local_definitions_resolve() {
    let (api, warnings) = with_schemas(
        "3.1.0",
        "S: {type: array, prefixItems: [{$ref: '#/$defs/Own'}, {$ref: '#flag'}, {$ref: 'https://ids.test/n'}, false], $defs: {Own: {type: string}}}
F: {$anchor: flag, type: boolean}
N: {$id: 'https://ids.test/n', type: number}",
    );
    assert_warned(&warnings, &[]);
    assert_eq!(
        json!(api.schemas["S"].prefix_items),
        json!([{"$ref": "Own"}, {"$ref": "F"}, {"$ref": "N"}, {"not": {}}])
    );
}

#[test]
fn slips_are_read_as_meant() {
    check(
        "S: {required: [lost], properties: {n: {type: integer, required: true, maximum: 3, exclusiveMaximum: true}}}",
        json!({"type": "object", "nullable": true, "required": ["n"], "properties": {"n": {"type": "integer", "exclusiveMaximum": 3}}}),
        &["5: this schema has no `type`", "`lost`", "`required: true`"],
    );
    check(
        "S: {type: string, enum: [1.10, true, '1.10'], default: 1.10}",
        json!({"type": "string", "enum": ["1.10", "true"], "default": "1.10"}),
        &["does not fit"],
    );
    check(
        "S: {type: Int, enum: ['1', 02], default: many}",
        json!({"type": "integer", "enum": [1, 2]}),
        &["does not fit"],
    );
    check(
        "S: {type: array, enum: [a]}",
        json!({"type": "array", "items": {"type": "string", "enum": ["a"]}}),
        &["does not fit"],
    );
    assert_warned(
        &with_schemas("3.0.3", "S: {type: array}").1,
        &["no `items`"],
    );
}

#[test]
fn branches_may_require_their_parents_properties() {
    check(
        "S: {type: object, properties: {a: {}, b: {}}, oneOf: [{required: [a]}, {required: [b], properties: {a: {const: 1}}}]}",
        json!({"type": "object", "properties": {"a": {}, "b": {}}, "anyOf": [
            {"required": ["a"]},
            {"type": "object", "properties": {"a": {"type": "integer", "enum": [1]}}, "allOf": [{"required": ["b"]}]},
        ]}),
        &[],
    );
}

#[test]
fn a_slip_made_everywhere_is_counted() {
    let properties: String = (0..25)
        .map(|index| format!("p{index}: {{type: array}}, "))
        .collect();
    let (_, warnings) = with_schemas(
        "3.0.3",
        &format!("S: {{type: object, properties: {{{properties}}}}}"),
    );
    assert_eq!(warnings.len(), 10);
    assert!(warnings[9].ends_with("(and 15 more of this kind)"));
}

#[test]
fn patterns_match_as_in_ecmascript() {
    let cases = [
        (r"^[\w-.]+$", "a-b.c", "a b"),
        (r"^[a-c-x[]+$", "b-[x", "d"),
        (r"^[+--]$", ",", "a"),
        (r"^[-a&&~~]+$", "&~-a", "b"),
        (r"^{id}\<\d{2}\>$", "{id}<12>", "{id}<1>"),
        (r"^[^]\u00e9$", "\né", "é"),
        (r"/^a+$/g", "aa", "b"),
    ];
    for (written, good, bad) in cases {
        let (api, _) = with_schemas("3.0.3", &format!("S: {{pattern: '{written}'}}"));
        let regex =
            regex_lite::Regex::new(api.schemas["S"].pattern.as_ref().expect(written)).unwrap();
        assert!(regex.is_match(good) && !regex.is_match(bad), "{written}");
    }
    check(r"S: {pattern: '^(?!x)\p{L}'}", json!({}), &[]);
    check("S: {pattern: '(a'}", json!({}), &["does not compile"]);
}
