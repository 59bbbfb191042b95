//! Reads `Link` headers (RFC 8288).

/// The target with `rel="next"`.
pub(super) fn next_link(header: &str) -> Option<&str> {
    header
        .split('<')
        .filter_map(|link| link.split_once('>'))
        .find_map(|(target, parameters)| {
            let mut parameters = parameters
                .split([';', ','])
                .filter_map(|parameter| parameter.split_once('='));
            let (_, relations) =
                parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("rel"))?;
            relations
                .split([' ', '"'])
                .any(|relation| relation.eq_ignore_ascii_case("next"))
                .then_some(target)
        })
}
