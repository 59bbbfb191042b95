//! German, which joins words into compounds.

use super::{Glossary, Order};

/// The words of under four letters that count as part of a compound.
pub(super) const SHORT_PARTS: [&str; 7] = ["nr", "id", "pin", "api", "key", "typ", "art"];

/// The spelling for names that must be ASCII: `Schluessel`.
pub(super) fn spell_out_umlauts(word: &str) -> String {
    word.replace('ä', "ae")
        .replace('ö', "oe")
        .replace('ü', "ue")
}

pub(super) static GERMAN: Glossary = Glossary {
    order: Order::HeadLast,
    endings: &["s", "n", "e", "en", "er", "es"],
    compounds: true,
    entries: "
        password: passwort passwörter kennwort kennwörter; keyword: schlüsselwort schlüsselwörter;
        key: schlüssel ?key; token: ?token; secret: geheim geheimnis; pin: geheimzahl geheimnummer ?pin;
        credential: zugangsdaten anmeldedaten anmeldeinformationen; code: ?code; api: ?api;
        signature: signatur ?signature; certificate: zertifikat; answer: antwort; question: frage;
        string: zeichenfolge zeichenkette; connection: verbindung; session: sitzung;
        access: zugang zugriff; security: sicherheit; authentication: authentifizierung;
        authorization: autorisierung; verification: bestätigung verifizierung;
        activation: aktivierung freischalt; recovery: wiederherstellung; encryption: verschlüsselung;
        encrypted: verschlüsselt; license: lizenz; otp: einmalpasswort einmalkennwort einmalcode;
        refresh token: aktualisierungstoken; private: ?privat; public: öffentlich; primary: primär;
        foreign: fremd; unique: eindeutig; sort: sortier; page: seite seiten; next: nächst;
        continuation: fortsetzung; search: suche;
        card: karte karten; credit: kredit; cvv: kartenprüfnummer kartenprüfziffer; account: konto konten;
        bank: ?bank; bank account number: konto_nummer konto_nr; payment: zahlung;
        passport: reisepass; passport number: passnummer; national id: personalausweis;
        national id number: ausweisnummer personnummer fodselsnummer burgerservicenummer;
        taxpayer id: steuer_id steuerliche_identifikationsnummer steueridentifikationsnummer;
        tax: steuer; vat: umsatzsteuer; ssn: sozialversicherungsnummer rentenversicherungsnummer
            krankenversichertennummer versichertennummer svnr ahv;
        driver license: führerschein;
        user: benutzer nutzer; customer: kunde kunden; employee: mitarbeiter; company: unternehmen;
        application: anwendung; database: datenbank; device: gerät;
        phone: telefon; address: adresse anschrift; street: straße; postcode: postleitzahl plz;
        birth: geburt; birthday: geburtstag; first name: vorname; last name: nachname; name: ?name;
        number: nummer ?nr; id: kennung ?id; type: ?typ ?art; date: ?datum; time: zeit zeitpunkt;
        expiry: ablauf gültigkeit; duration: dauer; length: ?länge laenge; size: größe; count: anzahl versuche;
        policy: richtlinie; rule: regel anforderung; status: ?status; hint: hinweis;
        description: beschreibung; label: bezeichnung; path: pfad; reference: referenz verweis;
        strength: stärke; setting: einstellung; value: wert; field: feld; masked: maskiert;
        last: letzte; digit: ziffer stellen; new: ?neu neue; old: ?alte; current: aktuell;
        confirm: bestätigen wiederholen wiederholung; flag: gesetzt erforderlich vorhanden;
        whether: ?ob ?gibt_an; has: ?hat; show: anzeigen;
        login: anmelden anmeldung einloggen; logout: abmelden abmeldung ausloggen;
        authenticate: authentifizieren; register: registrieren registrierung;
        create: erstellen erstellt anlegen; generate: generieren generiert erzeugen erzeugt;
        issue: ausstellen anfordern; add: hinzufügen; get: abrufen abfragen lesen liefert;
        list: auflisten liste ?listen; download: herunterladen; export: exportieren; import: importieren;
        update: aktualisieren aktualisiert ändern ändert änderung bearbeiten; set: setzen festlegen;
        save: speichern; reset: zurücksetzen; refresh: erneuern; forgot: vergessen; rotate: rotieren;
        delete: löschen löscht entfernen; revoke: widerrufen; disable: deaktivieren; enable: aktivieren;
        verify: prüfen überprüfen validieren; send: senden;
        of: ?des ?der ?von ?vom ?eines ?einer; for: ?für fuer ?zum ?zur; with: ?mit; in: ?im; and: ?und;
        or: ?oder; if: wenn; is: ?ist ?wird; not: nicht; without: ohne; must: ?muss; your: ?ihr ihre;
        : ?die ?das ?den ?dem ?ein eine einen",
};
