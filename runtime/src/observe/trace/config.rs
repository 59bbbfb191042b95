//! Whether OpenTelemetry's variables ask for traces, and where to. The SDK reads the others.

use std::time::Duration;

use url::Url;

const PROTOCOL: &str = "http/protobuf";
const DEFAULT_ENDPOINT: &str = "http://localhost:4318";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug)]
#[cfg_attr(not(feature = "otlp"), allow(dead_code))]
pub(in crate::observe) struct Config {
    pub endpoint: Url,
    pub timeout: Duration,
    /// `None` if `OTEL_RESOURCE_ATTRIBUTES` has it.
    pub service_name: Option<String>,
}

type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

impl Config {
    /// An error never quotes an endpoint, which may hold a password.
    pub fn read(name: &str, variable: Variables<'_>) -> Result<Option<Self>, String> {
        if variable("OTEL_SDK_DISABLED").is_some_and(|value| is(&value, "true")) {
            return Ok(None);
        }
        let exporters = variable("OTEL_TRACES_EXPORTER");
        let endpoint = exporter_setting("ENDPOINT", variable);
        match &exporters {
            None if endpoint.is_none() => return Ok(None),
            Some(names) if is(names, "none") => return Ok(None),
            Some(names) if !names.split(',').any(|name| is(name, "otlp")) => {
                return Err(format!(
                    "OTEL_TRACES_EXPORTER is `{names}`, and only `otlp` is supported"
                ));
            }
            _ => {}
        }
        if let Some((source, protocol)) = exporter_setting("PROTOCOL", variable)
            && !is(&protocol, PROTOCOL)
        {
            return Err(format!(
                "{source} is `{protocol}`, and only `{PROTOCOL}` is supported"
            ));
        }
        let timeout = exporter_setting("TIMEOUT", variable)
            .and_then(|(_, millis)| millis.trim().parse().ok())
            .filter(|&millis| millis > 0);
        Ok(Some(Self {
            endpoint: traces_url(endpoint)?,
            timeout: timeout.map_or(DEFAULT_TIMEOUT, Duration::from_millis),
            service_name: service_name(name, variable),
        }))
    }
}

fn is(value: &str, word: &str) -> bool {
    value.trim().eq_ignore_ascii_case(word)
}

/// The name and the value of the variable for traces, or else of the one for every signal.
fn exporter_setting(setting: &str, variable: Variables<'_>) -> Option<(String, String)> {
    ["TRACES_", ""].into_iter().find_map(|signal| {
        let name = format!("OTEL_EXPORTER_OTLP_{signal}{setting}");
        let value = variable(&name)?;
        Some((name, value))
    })
}

fn traces_url(endpoint: Option<(String, String)>) -> Result<Url, String> {
    let (source, text) = endpoint.unwrap_or((String::new(), DEFAULT_ENDPOINT.to_owned()));
    let mut url = match Url::parse(&text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => url,
        _ => return Err(format!("{source} is no http:// or https:// URL")),
    };
    if source != "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT" {
        url.set_path(&format!("{}/v1/traces", url.path().trim_end_matches('/')));
    }
    Ok(url)
}

fn service_name(name: &str, variable: Variables<'_>) -> Option<String> {
    if let Some(given) = variable("OTEL_SERVICE_NAME") {
        return Some(given);
    }
    let attributes = variable("OTEL_RESOURCE_ATTRIBUTES").unwrap_or_default();
    let mut pairs = attributes
        .split(',')
        .filter_map(|pair| pair.split_once('='));
    if pairs.any(|(key, _)| key.trim() == "service.name") {
        return None;
    }
    Some(format!("{name}-mcp"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only reads: nothing is sent to any of these endpoints.
    fn endpoint(given: &[(&str, &str)]) -> Result<Option<String>, String> {
        let config = Config::read("shop", &|name| {
            let found = given.iter().find(|(own, _)| name == format!("OTEL_{own}"));
            found.map(|(_, value)| (*value).to_owned())
        })?;
        Ok(config.map(|config| config.endpoint.into()))
    }

    const BASE: (&str, &str) = ("EXPORTER_OTLP_ENDPOINT", "https://otel.example/in/");

    #[test]
    fn traces_are_off_unless_they_are_asked_for() {
        assert_eq!(endpoint(&[]), Ok(None));
        assert_eq!(endpoint(&[("SERVICE_NAME", "a")]), Ok(None));
        assert_eq!(endpoint(&[("EXPORTER_OTLP_PROTOCOL", "grpc")]), Ok(None));
        assert_eq!(endpoint(&[BASE, ("SDK_DISABLED", "True")]), Ok(None));
        assert_eq!(endpoint(&[BASE, ("TRACES_EXPORTER", "none")]), Ok(None));
    }

    #[test]
    fn only_the_common_endpoint_gains_a_path() {
        let url = endpoint(&[BASE, ("SDK_DISABLED", "false")]).unwrap();
        assert_eq!(url.unwrap(), "https://otel.example/in/v1/traces");
        let own = ("EXPORTER_OTLP_TRACES_ENDPOINT", "http://otel.example/t");
        assert_eq!(endpoint(&[BASE, own]).unwrap().unwrap(), own.1);
    }

    #[test]
    fn what_is_not_supported_is_named() {
        let grpc = ("EXPORTER_OTLP_PROTOCOL", "grpc");
        assert!(endpoint(&[BASE, grpc]).unwrap_err().contains("`grpc`"));
        assert!(endpoint(&[BASE, grpc, ("EXPORTER_OTLP_TRACES_PROTOCOL", PROTOCOL)]).is_ok());
        assert!(endpoint(&[BASE, ("TRACES_EXPORTER", "zipkin")]).is_err());
        let problem = endpoint(&[(BASE.0, "me:HUSH@otel.example")]).unwrap_err();
        assert!(problem.contains(BASE.0) && !problem.contains("HUSH"));
    }
}
