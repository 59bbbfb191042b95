use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use futures::future::ready;
use secrecy::{ExposeSecret, SecretString};
use tokio::task::yield_now;
use tokio::time::Instant;

use super::*;
use crate::state::Memory;
use crate::sync::lock;
use crate::upstream::credentials::renewal::Failure;

/// The revisions of the refresh tokens that an issuer was shown.
type Spent = Arc<Mutex<Vec<u64>>>;

struct Replica {
    chain: Arc<Chain>,
    spent: Spent,
}

fn key(credential: &str) -> TokenKey {
    TokenKey {
        credential: credential.to_owned(),
        scope: String::new(),
        grant: "grant".to_owned(),
    }
}

fn fleet<const N: usize>(state_keys: [&str; N]) -> (Memory, Spent, [Replica; N]) {
    let (memory, spent) = (Memory::default(), Spent::default());
    let replicas = state_keys.map(|state_key| {
        let store = memory.replica("desk");
        let shared = store.shared.as_ref().unwrap();
        let entry = Entry::unique(shared, &[SecretString::from(state_key)], "first");
        let chain = Arc::new(Chain {
            entry: Arc::new(entry),
            key: key("refresh"),
            store,
            secrets: Arc::default(),
        });
        let spent = Arc::clone(&spent);
        Replica { chain, spent }
    });
    (memory, spent, replicas)
}

impl Replica {
    fn turn(&self) -> Turn {
        Turn {
            entry: Arc::clone(&self.chain.entry),
            chain: Some(Arc::clone(&self.chain)),
            store: Arc::clone(&self.chain.store),
            key: key("access"),
            realm: String::new(),
            deadline: Instant::now() + Duration::from_secs(600),
        }
    }

    async fn renew(&self) -> Result<String, String> {
        self.renew_while(|| ()).await
    }

    /// Replaces the access token. `meanwhile` happens while the issuer answers.
    async fn renew_while(
        &self,
        meanwhile: impl FnOnce() + Send + 'static,
    ) -> Result<String, String> {
        let (store, spent) = (Arc::clone(&self.chain.store), Arc::clone(&self.spent));
        let run = async move {
            let latest = store.token(&key("refresh"), SystemTime::now());
            let shown = latest.map_or(0, |token| token.revision);
            lock(&spent).push(shown);
            yield_now().await;
            meanwhile();
            let mut successor = Token::new("HUSH-refresh".into(), None);
            successor.revision = shown + 1;
            store.keep_later(&key("refresh"), &successor);
            Ok(Token::new(format!("HUSH-{}", shown + 1).into(), None))
        };
        let token = self.turn().sign_in(run.boxed()).await;
        let token = token.map_err(|failure| failure.message)?;
        self.chain.store.keep_token(key("access"), token.clone());
        Ok(token.value.expose_secret().to_owned())
    }
}

#[tokio::test]
async fn one_replica_spends_each_refresh_token_and_all_go_on() {
    let (memory, spent, [a, b]) = fleet(["key"; 2]);
    for expected in ["HUSH-1", "HUSH-2"] {
        let (first, second) = tokio::join!(a.renew(), b.renew());
        assert_eq!([first.unwrap(), second.unwrap()], [expected; 2]);
    }
    assert_eq!(b.renew().await.unwrap(), "HUSH-3");
    assert_eq!(a.renew().await.unwrap(), "HUSH-3");
    assert_eq!(*lock(&spent), [0, 1, 2]);
    assert!(!format!("{:?}", memory.snapshot()).contains("HUSH"));
}

#[tokio::test]
async fn a_store_that_has_lost_the_refresh_token_gets_it_back_before_it_is_spent() {
    for has_snapshot in [false, true] {
        let (memory, spent, [a, b]) = fleet(["key"; 2]);
        a.renew().await.unwrap();
        b.renew().await.unwrap();
        let snapshot = memory.snapshot();
        a.renew().await.unwrap();
        memory.restart(if has_snapshot {
            snapshot
        } else {
            HashMap::new()
        });
        let (token, restored) = tokio::join!(biased; b.renew(), a.chain.reconcile());
        restored.unwrap();
        assert_eq!(token.unwrap(), "HUSH-3");
        assert_eq!(*lock(&spent), [0, 1, 2]);
    }
}

#[tokio::test]
async fn a_renewal_that_the_store_missed_reaches_it_later() {
    let (memory, spent, [a, b]) = fleet(["key"; 2]);
    let stopped = memory.clone();
    assert_eq!(
        a.renew_while(move || stopped.stop()).await.unwrap(),
        "HUSH-1"
    );
    assert!(b.renew().await.unwrap_err().contains("--store"));
    memory.restart(HashMap::new());
    let (token, restored) = tokio::join!(biased; b.renew(), a.chain.reconcile());
    restored.unwrap();
    assert_eq!(token.unwrap(), "HUSH-2");
    assert_eq!(*lock(&spent), [0, 1]);
}

#[tokio::test]
async fn a_replica_with_another_state_key_spends_nothing() {
    let (_, spent, [a, b]) = fleet(["key", "another"]);
    a.renew().await.unwrap();
    assert!(b.renew().await.unwrap_err().contains("--state-key"));
    assert_eq!(a.renew().await.unwrap(), "HUSH-2");
    assert_eq!(*lock(&spent), [0, 1]);
}

#[tokio::test]
async fn a_refusal_pauses_every_replica_that_has_the_same_secret() {
    let (_, _, [a, b]) = fleet(["key"; 2]);
    let [a, same, mut mended] = [&a, &b, &b].map(|replica| Turn {
        chain: None,
        ..replica.turn()
    });
    mended.key.grant = "mended".to_owned();
    let refused = ready(Err(Failure::refusal("No."))).boxed();
    let pause = a.sign_in(refused).await.err().unwrap().pause;
    assert_eq!(pause, Some(Duration::from_secs(30)));
    let granted = || ready(Ok(Token::new("new".into(), None))).boxed();
    assert_eq!(same.sign_in(granted()).await.err().unwrap().message, "No.");
    assert!(mended.sign_in(granted()).await.is_ok());
}
