//! Russian. The genitive of a secret is listed by itself, since it is never the head of its phrase.

use super::{Glossary, Order};

pub(super) static RUSSIAN: Glossary = Glossary {
    order: Order::HeadFirst,
    endings: &[],
    compounds: false,
    entries: "
        password: парол* parol; of password: пароля паролей; passphrase: парольная_фраза кодовое_слово;
        key: ключ ключи ключом ключу ключе; of key: ключа ключей; keyword: ключев*;
        token: токен токены токеном токену; of token: токена токенов;
        secret: секрет секреты секретн*; of secret: секрета секретов;
        credential: учетные_данные; of credential: учетных_данных; code: код коды кодом; of code: кода кодов;
        pin: пин пинкод; api: апи; hash: хеш хэш; signature: подпис*; certificate: сертификат*;
        answer: ответ; question: вопрос*; phrase: фраз*; string: строк*; connection: подключени* соединени*;
        session: сесси* сеанс*; access: доступ доступа доступу; security: безопасност*;
        authentication: аутентификаци*; authorization: авторизационн*; verification: подтверждения проверочн*;
        activation: активаци*; recovery: восстановления резервн*; encryption: шифровани*;
        encrypted: зашифрован*; license: лицензи*; otp: одноразовый_код одноразовый_пароль код_из_смс смс_код;
        refresh token: токен_обновления; private: приватн* закрыт*; public: публичн* открыт*;
        primary: первичн*; foreign: внешн*; unique: уникальн*; sort: сортировк*;
        page: страниц*; paging: пагинаци*; next: следующ*; previous: предыдущ*; continuation: продолжени*;
        idempotency: идемпотентност*;
        card: карта карты карту карт; credit: кредитн*; account: аккаунт* учетная_запись учетной_записи;
        bank account number: номер_счета; bank account: расчетный_счет расчетного_счета; bank: банк*; payment: платеж* оплат*;
        invoice: счет_фактура счета_фактуры счета_на_оплату; passport: паспорт*;
        passport number: серия_и_номер_паспорта паспортные_данные; ssn: снилс; tax id: инн;
        driver license: водительское_удостоверение водительского_удостоверения; document: документ*;
        user: пользовател*; customer: клиент*; person: физического_лица физлица; employee: сотрудник*;
        company: компани* организаци*; application: приложени*; server: сервер*; admin: администратор*;
        device: устройств*; bot: бот бота;
        email: почта почты; phone: телефон*; address: адрес*; birth: рождени*; surname: фамили* фио;
        middle name: отчеств*; name: имя имени названи* наименовани*; number: номер*; id: идентификатор*;
        type: тип типа вид; date: дата даты; time: время; expiry: срок*; length: длин*; size: размер*;
        count: количеств* число; limit: лимит*; policy: политик*; rule: правил* требовани*;
        status: статус* состояни*; format: формат*; hint: подсказк*; description: описани*; link: ссылк*;
        path: путь; strength: сложност* надежност*; setting: настройк*; value: значени*;
        masked: маскирован* маска; last: последн*; digit: цифр*; new: нов*; old: стар*; current: текущ*;
        confirm: подтверждение подтвердить повтор*; flag: флаг признак задан установлен;
        whether: ли; has: есть наличие; require: требуется; show: показ*;
        login: вход* войти логин авторизаци* авторизова*; logout: выход выхода выйти;
        authenticate: аутентифицир*; register: регистраци* зарегистрир*;
        create: созда*; generate: генер* сгенерир*; issue: выпуск выпустить выдать выдача запросить;
        add: добав*; get: получ* возвращает; list: список списка; find: найти поиск*; download: скача*;
        export: экспорт* выгруз*; import: импорт*; update: обнов* измен* смен* редактир*;
        set: установить установка задать; save: сохран*; reset: сброс*; refresh: продл*;
        recover: восстановление восстановить; forgot: забыл*; rotate: перевыпус* ротаци*;
        delete: удал*; revoke: отозвать отзыв; disable: отключ*; enable: включ*; cancel: отмен*;
        verify: провер*; send: отправ*;
        for: для; with: с со; by: по; from: из от; to: к; in: в; on: на; and: и; or: или; that: котор*;
        if: если; not: не; without: без; must: долж*; used: использ*; your: ваш*",
};
