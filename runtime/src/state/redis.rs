//! The shared store in Redis or Valkey, over one connection.
//!
//! The client's own connection manager would keep a connection that hangs, or that leads to a
//! former primary. Here any failure ends it, and nobody waits for a store that is known to be down.

use std::io;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use redis::aio::MultiplexedConnection;
use redis::{
    AsyncConnectionConfig, ErrorKind, InfoDict, IntoConnectionInfo, RedisConnectionInfo,
    RedisError, RedisResult, Script,
};
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use secrecy::{ExposeSecret, SecretString};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout};
use tokio_rustls::TlsConnector;
use url::Url;

use super::shared::{Backend, Outage, Reading, Swap};
use crate::sync::lock;

/// For one operation, and for connecting.
const PATIENCE: Duration = Duration::from_secs(1);
/// How long a failure stands before the store is tried again.
const PAUSE: Duration = Duration::from_millis(250);

/// The arguments are the old value, the new one and its life in milliseconds. Empty means none.
static SWAP: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
        if ARGV[2] == '' then redis.call('DEL', KEYS[1])
        elseif ARGV[3] == '' then redis.call('SET', KEYS[1], ARGV[2])
        else redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3]) end
        return 1",
    )
});

/// As `Store::spend`, by the store's clock. The arguments are the time that one request costs and
/// the period. They and the wait that it gives are in microseconds.
#[cfg(feature = "http")]
static SPEND: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local time = redis.call('TIME')
        local now = time[1] * 1000000 + time[2]
        local later = math.max(now, tonumber(redis.call('GET', KEYS[1])) or 0) + ARGV[1]
        local wait = later - now - ARGV[2]
        if wait > 0 then return wait end
        local life = math.ceil((later - now) / 1000) + 1
        redis.call('SET', KEYS[1], string.format('%.0f', later), 'PX', string.format('%.0f', life))
        return false",
    )
});

pub(super) struct Redis {
    /// With no password.
    pub address: String,
    host: String,
    port: u16,
    tls: Option<(TlsConnector, ServerName<'static>)>,
    account: RedisConnectionInfo,
    state: Mutex<State>,
    /// Whoever connects holds it.
    connecting: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    link: Option<Arc<Link>>,
    /// The last failure, until an operation succeeds.
    failure: Option<(Outage, Instant)>,
}

struct Link {
    connection: MultiplexedConnection,
    /// The store's `run_id`, or empty if it does not tell.
    epoch: String,
    driver: JoinHandle<()>,
}

impl Drop for Link {
    fn drop(&mut self) {
        self.driver.abort();
    }
}

impl Redis {
    /// An error quotes nothing of the URL, since a slip can put the password anywhere in it.
    pub fn new(
        url: &SecretString,
        trust: impl FnOnce() -> Result<ClientConfig, String>,
    ) -> Result<Self, String> {
        const USAGE: &str = "--store: give redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], or \
            rediss:// for TLS, with any signs in the password percent-encoded";
        let mut url = Url::parse(url.expose_secret()).map_err(|_| USAGE)?;
        let scheme = url.scheme().to_owned();
        let has_more = url.query().is_some() || url.fragment().is_some();
        if has_more || !matches!(&*scheme, "redis" | "rediss") {
            return Err(USAGE.to_owned());
        }
        // TLS is added here, so that `--ca-file` means what it does for the API.
        url.set_scheme("redis").map_err(|()| USAGE)?;
        let info = url.as_str().into_connection_info().map_err(|_| USAGE)?;
        let redis::ConnectionAddr::Tcp(host, port) = info.addr().clone() else {
            return Err(USAGE.to_owned());
        };
        let mut tls = None;
        if scheme == "rediss" {
            let name = ServerName::try_from(host.clone()).map_err(|_| USAGE)?;
            tls = Some((TlsConnector::from(Arc::new(trust()?)), name));
        }
        let shown_host = url.host_str().unwrap_or_default();
        Ok(Self {
            address: format!("{scheme}://{shown_host}:{port}{}", url.path()),
            host,
            port,
            tls,
            account: info.redis_settings().clone(),
            state: Mutex::default(),
            connecting: tokio::sync::Mutex::default(),
        })
    }

    /// An operation may run twice. That can refuse too much, and never too little.
    async fn run<T, F>(&self, operation: impl Fn(Arc<Link>) -> F) -> Result<T, Outage>
    where
        F: Future<Output = RedisResult<T>>,
    {
        let mut may_repeat = true;
        loop {
            let link = self.link().await?;
            let error = match in_time(operation(Arc::clone(&link))).await {
                Ok(value) => {
                    self.note_success();
                    return Ok(value);
                }
                Err(error) => error,
            };
            lock(&self.state)
                .link
                .take_if(|own| Arc::ptr_eq(own, &link));
            // A store closes idle connections, and that shows only now.
            if !may_repeat || !error.is_connection_dropped() {
                return Err(self.note_failure(&error));
            }
            may_repeat = false;
        }
    }

    async fn link(&self) -> Result<Arc<Link>, Outage> {
        if let Some(known) = self.known() {
            return known;
        }
        let _connecting = self.connecting.lock().await;
        if let Some(known) = self.known() {
            return known;
        }
        // One caller tries a store that was down, and the others do not wait for that.
        if let Some((_, until)) = &mut lock(&self.state).failure {
            *until = Instant::now() + PATIENCE;
        }
        match in_time(self.connect()).await {
            Ok(link) => {
                let link = Arc::new(link);
                lock(&self.state).link = Some(Arc::clone(&link));
                Ok(link)
            }
            Err(error) => Err(self.note_failure(&error)),
        }
    }

    /// `None` if it is time to connect.
    fn known(&self) -> Option<Result<Arc<Link>, Outage>> {
        let state = lock(&self.state);
        match (&state.link, &state.failure) {
            (Some(link), _) => Some(Ok(Arc::clone(link))),
            (None, Some((outage, until))) if Instant::now() < *until => Some(Err(outage.clone())),
            (None, _) => None,
        }
    }

    async fn connect(&self) -> RedisResult<Link> {
        let stream = TcpStream::connect((&*self.host, self.port)).await?;
        stream.set_nodelay(true)?;
        match &self.tls {
            Some((tls, name)) => self.greet(tls.connect(name.clone(), stream).await?).await,
            None => self.greet(stream).await,
        }
    }

    async fn greet(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    ) -> RedisResult<Link> {
        let config = AsyncConnectionConfig::new().set_response_timeout(None);
        let (connection, driver) =
            MultiplexedConnection::new_with_config(&self.account, stream, config).await?;
        let mut link = Link {
            connection,
            epoch: String::new(),
            driver: tokio::spawn(driver),
        };
        let mut info = redis::cmd("INFO");
        let info = info.arg("server");
        match info.query_async::<InfoDict>(&mut link.connection).await {
            Ok(info) => link.epoch = info.get("run_id").unwrap_or_default(),
            // A proxy or an access rule may refuse this command alone.
            Err(error) if matches!(error.code(), Some("ERR" | "NOPERM")) => {}
            Err(error) => return Err(error),
        }
        Ok(link)
    }

    fn note_success(&self) {
        let failure = lock(&self.state).failure.take();
        if failure.is_some() {
            tracing::info!("The store at {} works again", self.address);
        }
    }

    fn note_failure(&self, error: &RedisError) -> Outage {
        let outage = Outage {
            cause: explain(error),
        };
        let failure = (outage.clone(), Instant::now() + PAUSE);
        let earlier = lock(&self.state).failure.replace(failure);
        if earlier.is_none() {
            let (address, cause) = (&self.address, &outage.cause);
            tracing::warn!("The store at {address} is unavailable: {cause}");
        }
        outage
    }
}

async fn in_time<T>(work: impl Future<Output = RedisResult<T>>) -> RedisResult<T> {
    match timeout(PATIENCE, work).await {
        Ok(outcome) => outcome,
        Err(_) => Err(io::Error::from(io::ErrorKind::TimedOut).into()),
    }
}

/// Of the store's own words only the code is shown, since the rest may quote the password.
fn explain(error: &RedisError) -> String {
    match (error.kind(), error.code()) {
        (ErrorKind::Io, _) if error.is_timeout() => "it did not answer within a second".to_owned(),
        (ErrorKind::Io, _) => error.to_string(),
        (ErrorKind::AuthenticationFailed, _) => "it refused the user or the password".to_owned(),
        (_, Some("NOAUTH")) => "it wants a password, as in redis://:PASSWORD@HOST".to_owned(),
        (_, Some("MOVED")) => "it is a cluster, and one primary is needed".to_owned(),
        (_, Some(code)) => format!("it answered {code}"),
        (_, None) => "it does not answer as Redis does".to_owned(),
    }
}

impl Backend for Redis {
    fn read<'a>(&'a self, name: &'a str) -> BoxFuture<'a, Result<Reading, Outage>> {
        self.run(move |link| async move {
            let mut connection = link.connection.clone();
            let mut get = redis::cmd("GET");
            Ok(Reading {
                value: get.arg(name).query_async(&mut connection).await?,
                epoch: link.epoch.clone(),
            })
        })
        .boxed()
    }

    fn swap<'a>(&'a self, swap: Swap<'a>) -> BoxFuture<'a, Result<bool, Outage>> {
        let Swap {
            name,
            old,
            new,
            life,
        } = swap;
        self.run(move |link| async move {
            let life = life.map(|life| life.as_millis().max(1).to_string());
            let mut script = SWAP.key(name);
            for argument in [old, new, life.as_deref()] {
                script.arg(argument.unwrap_or_default());
            }
            script.invoke_async(&mut link.connection.clone()).await
        })
        .boxed()
    }

    #[cfg(feature = "http")]
    fn spend<'a>(
        &'a self,
        name: &'a str,
        rate: super::Rate,
    ) -> BoxFuture<'a, Result<Option<Duration>, Outage>> {
        self.run(move |link| async move {
            let mut script = SPEND.key(name);
            for time in [rate.period / rate.count, rate.period] {
                script.arg(time.as_micros().to_string());
            }
            let wait: Option<u64> = script.invoke_async(&mut link.connection.clone()).await?;
            Ok(wait.map(Duration::from_micros))
        })
        .boxed()
    }
}
