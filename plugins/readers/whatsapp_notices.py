"""Tells what a person typed from what WhatsApp put in its place."""

import re

from chinwag.core.cleaning import clean
from chinwag.core.reader import Source

# Android marks these in no way, so they are known by their wording alone.
_DELETED = """
    this message was deleted | you deleted this message
    se eliminó este mensaje | este mensaje fue eliminado | eliminaste este mensaje
    mensagem apagada | (esta|essa) mensagem foi apagada | (você )?apagou (esta|essa) mensagem
    ce message a été supprimé | vous avez supprimé ce message
    diese nachricht wurde gelöscht | du hast diese nachricht gelöscht
    questo messaggio è stato eliminato | hai eliminato questo messaggio
    dit bericht is verwijderd | (u|je) hebt dit bericht verwijderd
    tato zpráva byla odstraněna | tuto zprávu jste odstranil.{0,3}
    ta wiadomość została usunięta | usun\\w+ tę wiadomość
    (данное|это) сообщение удалено | вы удалили (данное|это) сообщение
    bu mesaj silindi | bu mesajı sildiniz | pesan ini (telah )?dihapus | anda menghapus pesan ini
    تم حذف هذه الرسالة | (أنت|لقد) حذفت هذه الرسالة | הודעה זו נמחקה | מחקת את ההודעה הזו
    [这此]条?[消信]息已被?删除 | [你您]已?删除了?[这此]条?[消信]息
    此訊息已被?刪除 | [你您]已?刪除了?此訊息
    このメッセージ(は削除されました|を削除しました) | 삭제된 메시지입니다 | 이 메시지를 삭제했습니다
"""
_CALLS = """
    missed (group )?(voice|video) call | (video)?llamada (de voz )?perdida
    chamada de (voz|vídeo) perdida | appel (vocal|vidéo) manqué | verpasster (sprach|video)anruf
    (video)?chiamata (vocale )?persa | gemiste (spraak|video)-?oproep | zmeškaný (video)?hovor
    пропущенный (аудио|видео)звонок | 未接(语音|视频|語音|視像|視訊)(通话|通話|来电|來電)
    null | waiting for this message | live location shared
"""


def _any_of(table: str) -> re.Pattern[str]:
    wordings = "|".join(re.split(r" \| |\n +", table.strip()))
    return re.compile(f"(?:{wordings})[.。]?")


_WORDINGS = {"deleted messages": _any_of(_DELETED), "service messages": _any_of(_CALLS)}
_FILE = r"[^<>]{1,255}\.[a-z][a-z0-9]{1,4}"
_MEDIA = re.compile(
    r"<(?![a-z]+>)[^\W\d][^<>]{1,255}>"  # <Media omitted>, but not <sigh>
    r"|(?:[a-z]{3}-\d{8}-wa\d+\.?\w*|[^<>]{1,255}\.(?:vcf|pdf|docx?|xlsx?|pptx?|txt|csv|json"
    r"|zip|apk|jpe?g|png|webp|mp[34]|opus)) ?[(（][^()\d]{2,40}[)）]"  # name.pdf (file attached)
    r"|[^:：]{1,30}[:：] ?https://maps\.google\.com/\?q=[-\d.,]+"
    r"|(?:image|video|audio|sticker|gif|document|contact card) omitted|poll:"
)
_EDITED = re.compile(
    r"(?:[\u200e\u200f]<[^<>]{1,60}>|<[^<>]{0,40}(?:edit|modifi|bearbeitet|bewerkt|upraven|измен"
    r"|редакт|düzenlen|编辑|編輯|編集|تعديل)[^<>]{0,20}>)\s*$"
)


def typed_text(lines: list[str], ios: bool, marked: bool, source: Source) -> str:
    """A message's own words, or nothing, in which case the source counts why.

    `marked` is true where iOS would write a notice: under a marked header, or at the very top.
    """
    first, rest = lines[0], lines[1:]
    plain = clean(first, mask=False).lower()
    for what, wording in _WORDINGS.items():
        if wording.fullmatch(plain) and not "".join(rest).strip():
            source.skip(what)
            return ""
    whole = "\n".join(lines)
    notice = re.search("[\u200e\u200f]", whole) if ios and marked else None
    if notice or (ios and first.startswith("\u200e")):
        caption = whole[: notice.start()] if notice else ""
    elif _MEDIA.fullmatch(plain):
        caption = "" if plain == "poll:" else "\n".join(rest)
    else:
        caption = None
    text = _EDITED.sub("", whole if caption is None else caption).strip()
    if not text or (caption is not None and re.fullmatch(rf"(?i){_FILE}[ •]*", text)):
        source.skip("media without a caption, and notices")
        return ""
    return text
